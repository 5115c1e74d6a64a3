// A schema, whether it was built in, read from a file or a server, or made by a spec's DDL.
#pragma once

#include "pgcontend/catalog/relation.hpp"

#include <set>
#include <unordered_map>
#include <vector>

namespace pgcontend {

// Relations keep the order in which they were added. Steps name one by its *place* in that order,
// and everything else by its OID. A parent may be added after its children; until then they count
// as having none.
class Catalog {
public:
    const Relation& operator[](std::size_t place) const { return relations_[place]; }
    const Relation& at(std::size_t place) const { return relations_.at(place); }
    std::size_t size() const { return relations_.size(); }
    auto begin() const { return relations_.begin(); }
    auto end() const { return relations_.end(); }

    // Returns its place. Its OID must be new, but its name need not be.
    std::uint32_t add(Relation relation);
    // The last relation takes over its place.
    void remove(Oid oid);
    // `change` gets a Relation&, and may alter anything but its OID.
    template <class Change>
    void update(Oid oid, Change change) {
        Relation& relation = relations_[place_of(oid)];
        unlink(relation);
        change(relation);
        link(relation);
    }

    const Relation* find(Oid oid) const; // Null if there is none.
    const Relation& relation(Oid oid) const { return relations_[place_of(oid)]; }
    std::uint32_t place_of(Oid oid) const { return places_.at(oid); }

    // These three are in OID order.
    std::vector<Oid> named(std::string_view name) const;
    std::vector<Oid> partitions_of(Oid table) const;
    std::vector<Oid> indexes_of(Oid table) const;
    // find_all_inheritors: the table, and then its partitions a level at a time.
    std::vector<Oid> with_partitions(Oid table) const;

    // An index's table, and any other relation itself.
    const Relation& table_of(const Relation& relation) const;
    const Relation& root_of(const Relation& relation) const;
    // What DROP INDEX must name to drop this index: itself, or the one that it is part of.
    const Relation& whole_index(const Relation& index) const;
    bool is_leaf_partition(const Relation& relation) const;

    // Throws InputError if its parents form a circle, round which the look-ups would go for ever.
    // Call it for whatever comes from a file.
    void check_ancestry(const Relation& relation) const;

    bool operator==(const Catalog& other) const { return relations_ == other.relations_; }

private:
    template <class Test>
    std::vector<Oid> children_of(Oid parent, Test test) const;
    void link(const Relation& relation);
    void unlink(const Relation& relation);

    std::vector<Relation> relations_;
    std::unordered_map<Oid, std::uint32_t> places_;
    std::set<std::pair<Oid, Oid>> by_parent_;
    std::unordered_multimap<std::size_t, Oid> by_name_hash_;
};

}
