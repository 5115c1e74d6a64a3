#include "heap.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

// A page that is nine tenths full gets pruned, and new versions then take the places of dead ones.
constexpr std::size_t unpruned_page_bytes = 7300;
// A longer row would be compressed, and its key might not fit an index.
constexpr std::size_t max_row_bytes = 2000;

// At least what the version takes of a page, with its header, line pointer and padding.
std::size_t stored_bytes(const Row& row) {
    std::size_t bytes = 36;
    for (const Value& value : row)
        bytes += value.type <= Type::integer ? 8 : 16 + value.text.size();
    return bytes;
}

bool is_changed(const std::vector<std::size_t>& columns, const Row& before, const Row& after) {
    return std::ranges::any_of(columns,
                               [&](std::size_t column) { return before[column] != after[column]; });
}

// A plain index scan goes by the key, and a bitmap scan by the places that the index points to.
bool keeps_order(const Index& index, const Tuple& first, const Tuple& second) {
    if (first.root > second.root) return false;
    for (const std::size_t column : index.columns)
        if (const auto order = compare(first.values[column], second.values[column]);
            std::is_neq(order))
            return std::is_lt(order);
    return true;
}

}

bool Index::has_same_key(const Row& a, const Row& b) const {
    return std::ranges::all_of(columns,
                               [&](std::size_t column) { return are_equal(a[column], b[column]); });
}

Heap& Heap::usable() {
    if (obstacle.empty()) return *this;
    throw InputError(
        fmt::format("{} can be locked, but can have no rows: {}", in_quotes(name), obstacle));
}

void Heap::add_index(const IndexDefinition& definition) {
    Index index{definition.name, {}, definition.is_unique, definition.is_primary};
    for (const std::string& key : definition.columns) {
        const std::size_t column = place_of(columns, key);
        if (columns[column].type == Type::time)
            throw InputError("an index cannot have a date or a timestamp in its key");
        columns[column].not_null |= index.is_primary;
        index.columns.push_back(column);
    }
    for (const std::string& extra : definition.included)
        index.included.push_back(place_of(columns, extra));
    for (Tuple& tuple : tuples) {
        const auto is_duplicate = [&](const Tuple& other) {
            return &other != &tuple && index.has_same_key(tuple.values, other.values);
        };
        if (tuple.version != 0 || (index.is_unique && std::ranges::any_of(tuples, is_duplicate)))
            throw InputError("create the index before any row is updated or has a duplicate");
        tuple.indexed = indexes.size() + 1;
    }
    indexes.push_back(std::move(index));
}

void Heap::add_foreign_key(const Reference& reference, const Heap& parent) {
    const auto key = std::ranges::find_if(parent.indexes, [&](const Index& index) {
        return index.is_unique && index.columns.size() == 1 &&
               (reference.parent_column.empty()
                    ? index.is_primary
                    : parent.columns[index.columns[0]].name == reference.parent_column);
    });
    if (key == parent.indexes.end())
        throw InputError(fmt::format("{} has no such key of one column", in_quotes(parent.name)));
    const std::size_t column = place_of(columns, reference.column);
    const Type own = columns[column].type, target = parent.columns[key->columns[0]].type;
    require_comparable(own, target);
    if (own == Type::numeric && target != Type::numeric)
        throw InputError("a numeric cannot refer to an integer");
    foreign_keys.push_back({reference.name, column, parent.oid, key->columns[0]});
}

bool Heap::may_own(const std::string& object) const {
    // With an obstacle its keys and columns are unknown, so any name of the server's making counts.
    if (!obstacle.empty() && object.starts_with(name + '_') &&
        (object.ends_with("_pkey") || object.ends_with("_key") || object.ends_with("_seq")))
        return true;
    const auto is_its_sequence = [&](const Column& column) {
        return column.is_serial && object == fmt::format("{}_{}_seq", name, column.name);
    };
    return std::ranges::count(indexes, object, &Index::name) != 0 ||
           std::ranges::count(foreign_keys, object, &ForeignKey::name) != 0 ||
           std::ranges::any_of(columns, is_its_sequence);
}

Tuple& Heap::add(Tuple tuple, const Tuple* predecessor) {
    tuple.place = tuple.root = tuples.size();
    if (predecessor != nullptr && std::ranges::none_of(indexes, [&](const Index& index) {
            return is_changed(index.columns, predecessor->values, tuple.values) ||
                   is_changed(index.included, predecessor->values, tuple.values);
        })) {
        tuple.root = predecessor->root;
        tuple.indexed = indexes.size();
    }
    bytes += stored_bytes(tuple.values);
    return tuples.emplace_back(std::move(tuple));
}

void Heap::check_size() const {
    if (stored_bytes(tuples.back().values) > max_row_bytes)
        throw InputError(fmt::format("a row may take {} bytes at most", max_row_bytes));
    if (bytes > unpruned_page_bytes)
        throw InputError(fmt::format("the versions of the rows of {} pass the limit of one page; "
                                     "write fewer or shorter ones",
                                     in_quotes(name)));
}

bool Heap::changes_key(const Row& before, const Row& after) const {
    return std::ranges::any_of(indexes, [&](const Index& index) {
        return index.is_unique && is_changed(index.columns, before, after);
    });
}

void Heap::arrange(std::vector<Tuple*>& found, const Scan& scan) const {
    const auto goes_before = [&](const Tuple* a, const Tuple* b) {
        for (const Scan::SortKey& key : scan.order) {
            const std::size_t column = place_of(columns, key.column);
            if (const auto order = compare(a->values[column], b->values[column]);
                std::is_neq(order))
                return std::is_lt(order) != key.descends;
        }
        return false;
    };
    const auto may_serve = [&](const Index& index) {
        for (const std::size_t column : index.columns)
            for (const Expression& condition : scan.conditions)
                if (mentions(condition, columns[column].name)) return true;
        return false;
    };
    const auto may_swap = [&](const Tuple* a, const Tuple* b) {
        if (!scan.order.empty()) return !goes_before(a, b);
        return std::ranges::any_of(indexes, [&](const Index& index) {
            return may_serve(index) && !keeps_order(index, *a, *b);
        });
    };
    std::ranges::stable_sort(found, goes_before);
    if (std::ranges::adjacent_find(found, may_swap) != found.end())
        throw InputError("the order of these rows depends on the plan; take one row at a time, or "
                         "ORDER BY columns in which they all differ");
}

std::vector<std::pair<Heap*, const ForeignKey*>> SharedHeaps::references_to(Oid parent) {
    std::vector<std::pair<Heap*, const ForeignKey*>> references;
    for (auto& [oid, child] : by_table)
        for (const ForeignKey& key : child.foreign_keys)
            if (key.parent == parent) references.emplace_back(&child, &key);
    return references;
}

bool SharedHeaps::is_reserved(const std::string& name, const CatalogView& catalog) const {
    return name.starts_with("pg_") || std::ranges::any_of(by_table, [&](const auto& table) {
               return catalog.sees(table.first) && table.second.may_own(name);
           });
}

}
