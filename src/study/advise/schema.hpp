#pragma once

#include "pgcontend/workload/workload.hpp"

#include <unordered_map>

namespace pgcontend::advising {

// Relations by their places in Workload::relations.
class Schema {
public:
    explicit Schema(const Workload& workload);

    std::optional<std::uint32_t> parent(std::uint32_t relation) const;
    // What DROP INDEX must name to drop this index: itself, or the one that it is part of.
    std::uint32_t whole_index(std::uint32_t index) const;
    std::uint32_t root(std::uint32_t relation) const;
    // The leaf partition that it is, or whose index it is.
    std::optional<std::uint32_t> partition(std::uint32_t relation) const;

private:
    const std::vector<Relation>& relations_;
    std::unordered_map<Oid, std::uint32_t> places_;
};

}
