#include "schema.hpp"

namespace pgcontend::advising {

Schema::Schema(const Workload& workload) : relations_(workload.relations) {
    for (std::uint32_t place = 0; place < relations_.size(); ++place)
        places_[relations_[place].oid] = place;
}

std::optional<std::uint32_t> Schema::parent(std::uint32_t relation) const {
    const auto found = places_.find(relations_[relation].parent);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
}

std::uint32_t Schema::whole_index(std::uint32_t index) const {
    const Oid whole = relations_[index].part_of;
    return whole == 0 ? index : places_.at(whole);
}

std::uint32_t Schema::root(std::uint32_t relation) const {
    while (const auto above = parent(relation))
        relation = *above;
    return relation;
}

std::optional<std::uint32_t> Schema::partition(std::uint32_t relation) const {
    const auto above = parent(relation);
    if (!above) return std::nullopt;
    if (relations_[relation].kind == RelationKind::table) return relation;
    return partition(*above);
}

}
