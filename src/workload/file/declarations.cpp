#include "declarations.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pgcontend::workload_file {
namespace {

constexpr std::size_t max_name_bytes = 255;

void read_index_facts(Directive& directive, Relation& index) {
    index.unique = directive.flag("unique");
    index.supports_foreign_key = directive.flag("foreign_key");
    if (const auto scans = directive.amount("scans", 0, 0x1p63))
        index.scans = static_cast<std::uint64_t>(std::ceil(*scans));
    index.definition = directive.option("using").value_or("");
    if (!is_safe_definition(index.definition))
        throw InputError("using: a semicolon, a backslash or a control character could end the "
                         "CREATE INDEX that this goes into; leave the option out");
}

}

std::string Names::declare(Directive& directive) {
    auto name = directive.next("a name");
    if (name.empty() || name.size() > max_name_bytes)
        throw InputError(fmt::format("give the {} a name of 1 to {} bytes", kind_, max_name_bytes));
    if (lines_.size() == limit_)
        throw InputError(fmt::format("more than {} {}s; declare fewer", limit_, kind_));
    const auto [entry, is_new] = numbers_.emplace(name, lines_.size());
    if (!is_new)
        throw InputError(fmt::format("{} {} is already declared on line {}; rename one", kind_,
                                     in_quotes(name), lines_[entry->second]));
    lines_.push_back(directive.line());
    return name;
}

std::uint32_t Names::find(const std::string& name) const {
    if (const auto entry = numbers_.find(name); entry != numbers_.end()) return entry->second;
    std::vector<std::string_view> known(numbers_.size());
    for (const auto& [text, number] : numbers_)
        known[number] = text;
    refuse_unknown(kind_, name, known, "declare it above this line");
}

void Relations::declare(RelationKind kind, Directive& directive) {
    Relation relation{.name = names_.declare(directive), .kind = kind};
    relation.oid = take_oid(directive);
    relation.pages = directive.count("pages", 0, UINT32_MAX - 1).value_or(0);
    relation.rows = static_cast<std::uint64_t>(directive.amount("rows", 0, 1e15).value_or(0));
    relation.shared = directive.flag("shared");
    relation.nspname = directive.option("nspname").value_or("");
    relation.relname = directive.option("relname").value_or("");
    if (relation.is_index()) read_index_facts(directive, relation);
    if (auto parent = directive.option("parent"))
        parent_names_.emplace_back(relations_.size(), std::move(*parent));
    if (auto whole = relation.is_index() ? directive.option("part_of") : std::nullopt)
        whole_names_.emplace_back(relations_.size(), std::move(*whole));
    relations_.add(std::move(relation));
}

Relations::Choice Relations::choose(Directive& directive) {
    const auto first = names_.find(directive.next("a relation's name"));
    const RelationChoice choice{first, directive.count("among", 1, UINT32_MAX).value_or(1)};
    return {choice, relations_[choice.count == 1 ? first : smallest_of(choice)]};
}

Catalog Relations::finish(std::string_view file) {
    const auto follow = [&](const Links& links, auto action) {
        for (const auto& [child, name] : links) {
            try {
                action(relations_[child], relations_[names_.find(name)]);
            } catch (const InputError& error) {
                throw PlacedError(file, names_.line_of(child), error.what());
            }
        }
    };
    follow(parent_names_, [&](auto& child, auto& parent) { link(child.oid, parent); });
    follow(parent_names_, [&](auto& child, auto&) { relations_.check_ancestry(child); });
    follow(whole_names_, [&](auto& index, auto& whole) { attach(index.oid, whole); });
    return std::move(relations_);
}

Oid Relations::take_oid(Directive& directive) {
    const auto first = directive.count("oid", 1, UINT32_MAX);
    const std::uint64_t stride = directive.count("stride", 1, UINT32_MAX).value_or(1);
    const auto wanted = first ? *first + directive.repetition() * stride
                              : std::max<std::uint64_t>(highest_oid_ + stride, first_user_oid);
    if (wanted > UINT32_MAX) throw InputError("the OIDs pass 4294967295; lower oid or stride");

    const auto oid = static_cast<Oid>(wanted);
    if (const Relation* const owner = relations_.find(oid))
        throw InputError(fmt::format(
            "OID {} already belongs to {} on line {}; change it, or leave oid out for a free one",
            oid, in_quotes(owner->name), names_.line_of(relations_.place_of(oid))));
    highest_oid_ = std::max(highest_oid_, oid);
    return oid;
}

std::uint32_t Relations::smallest_of(RelationChoice choice) {
    const auto known = smallest_by_choice_.find({choice.first, choice.count});
    if (known != smallest_by_choice_.end()) return known->second;

    const auto& first = relations_[choice.first];
    auto smallest = choice.first;
    for (std::uint32_t i = 0; i < choice.count; ++i) {
        const auto number = choice.first + i;
        if (number == relations_.size() || relations_[number].kind != first.kind)
            throw InputError(fmt::format(
                "among={} needs that many relations of one kind declared in a row, but from {} "
                "there are {}; lower it, or declare them together",
                choice.count, in_quotes(first.name), i));
        if (relations_[number].pages < relations_[smallest].pages) smallest = number;
    }
    return smallest_by_choice_[{choice.first, choice.count}] = smallest;
}

void Relations::link(Oid child, const Relation& parent) {
    if (parent.is_index())
        throw InputError(
            fmt::format("the parent {} is an index; name a table instead", in_quotes(parent.name)));
    relations_.update(child, [&](Relation& relation) { relation.parent = parent.oid; });
}

void Relations::attach(Oid index, const Relation& whole) {
    if (whole.kind != RelationKind::partitioned_index)
        throw InputError(fmt::format("{} is no partitioned_index; name one, or leave part_of out",
                                     in_quotes(whole.name)));
    relations_.update(index, [&](Relation& relation) { relation.part_of = whole.oid; });
}

}
