#pragma once

#include "pgcontend/observe/recording.hpp"

#include <unordered_map>

namespace pgcontend::server {

// Gives the things that samples repeat their numbers in a Recording: waits, statements, keys and
// sets of locks. The values that the numbers stand for stay here.
class Numbering {
public:
    Numbering(observe::Recording& recording, bool keeps_text);

    std::uint32_t wait(const std::string& name);

    struct Execution {
        std::uint32_t statement = 0;
        std::uint32_t key = 0;
    };
    Execution execution(const std::string& text, std::int64_t query_id);
    std::optional<std::uint32_t> statement_with(std::int64_t query_id) const;
    // One of its executions, if one was seen whole and with its constants. Else empty.
    const std::string& example(std::uint32_t statement) const { return examples_[statement]; }

    std::uint32_t advisory_key(std::uint64_t key);
    // Nothing once the recording has no room for it.
    std::optional<std::uint32_t> lock_set(observe::LockSet locks);

private:
    observe::Recording& recording_;
    bool keeps_text_;
    std::unordered_map<std::size_t, std::uint32_t> by_fingerprint_;
    std::unordered_map<std::int64_t, std::uint32_t> by_query_id_;
    std::vector<std::string> examples_{""};
    std::unordered_map<std::size_t, std::uint32_t> keys_;
    std::unordered_map<std::uint64_t, std::uint32_t> advisory_keys_;
    std::map<observe::LockSet, std::uint32_t> lock_sets_;
    std::size_t holds_ = 0;
};

}
