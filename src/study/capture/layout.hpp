// Orders relations so that those a key chooses between are neighbours, as `among` needs.
#pragma once

#include "observation.hpp"

namespace pgcontend::capture {

class Layout {
public:
    struct Place {
        std::uint32_t position = 0;
        // Like partitions of one tree, or the nth index of each; in the same order at every depth.
        RelationChoice family;
        Oid table = 0;           // Itself, or an index's table.
        std::vector<Oid> path;   // From the root of the tree to that table.
        std::size_t ordinal = 0; // An index's, from 1 in OID order.
        std::vector<Oid> indexes;

        std::uint32_t offset() const { return position - family.first; }
    };

    explicit Layout(const Catalog& catalog);

    const Place& place(Oid oid) const { return places_.at(oid); }
    const Relation& entry(Oid oid) const { return catalog_.relation(oid); }
    std::uint32_t fewest_pages(RelationChoice choice) const;

    // Gives `workload` the relations that its steps name, with their parents and all that
    // rebuilding a spare index takes, and renumbers the steps from positions in this layout.
    void declare_relations(Workload& workload, bool anonymise) const;

private:
    Oid parent_of(Oid oid) const;
    void use_with_parents(Oid oid, std::vector<bool>& used) const;
    // By index: the tree that its definition would rebuild. None is empty.
    std::map<Oid, std::vector<Oid>> spare_indexes(const std::vector<bool>& used) const;

    const Catalog& catalog_;
    std::map<Oid, Place> places_;
    std::vector<Oid> order_;
};

// Makes names distinct, and short enough for a workload file.
class Namer {
public:
    std::string unique(std::string name);

private:
    std::map<std::string, std::size_t> uses_;
};

}
