#pragma once

#include "pgcontend/stats/snapshot.hpp"

#include <memory>
#include <string>

namespace pgcontend {

// Watches a native run from another process. It maps the segment read-only and takes no latch.
class Inspector {
public:
    // An empty name means the only live segment. Throws InputError, with the reason.
    explicit Inspector(std::string segment_name);
    ~Inspector();

    bool is_running() const;
    Snapshot snapshot(Views views) const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}
