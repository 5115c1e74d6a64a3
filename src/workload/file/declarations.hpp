// What a file has declared so far, by name.
#pragma once

#include "pgcontend/workload/directive.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>
#include <unordered_map>

namespace pgcontend::workload_file {

// The names of one kind of thing, numbered in the order of their declaration.
class Names {
public:
    Names(std::string_view kind, std::size_t limit) : kind_(kind), limit_(limit) {}

    // Takes the name from the directive's next word.
    std::string declare(Directive& directive);
    std::uint32_t find(const std::string& name) const;
    std::size_t line_of(std::uint32_t number) const { return lines_[number]; }

private:
    std::string_view kind_;
    std::size_t limit_;
    std::unordered_map<std::string, std::uint32_t> numbers_;
    std::vector<std::size_t> lines_;
};

class Relations {
public:
    struct Choice {
        RelationChoice relations;
        const Relation& smallest;
    };

    void declare(RelationKind kind, Directive& directive);

    // The relation that the directive's next word names, and its `among` option.
    Choice choose(Directive& directive);

    // Links each relation to its parent, which may be declared after it.
    Catalog finish(std::string_view file);

private:
    using Links = std::vector<std::pair<std::uint32_t, std::string>>;

    Oid take_oid(Directive& directive);
    std::uint32_t smallest_of(RelationChoice choice);
    void link(Oid child, const Relation& parent);
    void attach(Oid index, const Relation& whole);

    Names names_{"relation", 2'000'000};
    Catalog relations_;
    Links parent_names_;
    Links whole_names_; // From part_of.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> smallest_by_choice_;
    Oid highest_oid_ = 0;
};

}
