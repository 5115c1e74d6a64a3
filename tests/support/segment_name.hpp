#pragma once

#include <random>
#include <string>

#include <unistd.h>

namespace pgcontend {

// A name in /dev/shm that is this test's alone, and is cleared however the test ends.
struct SegmentName {
    std::string name = "pgcontend-test." + std::to_string(std::random_device{}());
    std::string path = "/dev/shm/" + name;

    SegmentName() = default;
    SegmentName(const SegmentName&) = delete;
    SegmentName& operator=(const SegmentName&) = delete;
    ~SegmentName() { unlink(path.c_str()); }

    bool exists() const { return access(path.c_str(), F_OK) == 0; }
};

}
