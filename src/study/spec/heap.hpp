// A table's rows: the values of each version, and who made and superseded it. Their locks are the
// kernel's.
#pragma once

#include "pgcontend/xact/row_table.hpp"
#include "values.hpp"
#include "visibility.hpp"

#include <deque>

namespace pgcontend::spec {

struct Tuple {
    Row values;
    RowEntry* row;
    std::uint32_t version; // As the kernel numbers them.
    Writer creator;        // None if it was rolled back.
    Writer superseder{};
    Tuple* successor = nullptr;
    std::size_t place = 0;
    std::size_t root = 0;    // The place that indexes point to, which a HOT update keeps.
    std::size_t indexed = 0; // How many of the table's indexes have it so far.
};

struct Index {
    std::string name;
    std::vector<std::size_t> columns;
    bool is_unique;
    bool is_primary;
    std::vector<std::size_t> included{};

    bool has_same_key(const Row& a, const Row& b) const;
};

struct ForeignKey {
    std::string name;
    std::size_t column;
    Oid parent;
    std::size_t parent_column;
};

// Its functions throw an InputError for what cannot be known or is not supported.
struct Heap {
    Oid oid;
    std::string name;
    std::vector<Column> columns;
    std::string obstacle; // As in RowDefinition.
    std::vector<Index> indexes{};
    std::vector<ForeignKey> foreign_keys{};
    std::map<std::size_t, std::int64_t> last_serials{}; // By column.
    std::deque<Tuple> tuples{};                         // In the order of the page.
    std::size_t bytes = 0;

    // Itself, unless there is an obstacle.
    Heap& usable();
    void add_index(const IndexDefinition& definition);
    void add_foreign_key(const Reference& reference, const Heap& parent);
    // Whether one of its indexes, constraints or sequences has this name, or may have.
    bool may_own(const std::string& object) const;

    // `predecessor` is null for a new row.
    Tuple& add(Tuple tuple, const Tuple* predecessor);
    void check_size() const;
    // Whether the update changes a column of a unique index, and so takes the strongest lock.
    bool changes_key(const Row& before, const Row& after) const;
    // Puts tuples in the order in which every plan for `scan` gives them.
    void arrange(std::vector<Tuple*>& found, const Scan& scan) const;
};

// What the backends share of rows.
struct SharedHeaps {
    // Each foreign key to `parent` with its table, oldest first.
    std::vector<std::pair<Heap*, const ForeignKey*>> references_to(Oid parent);
    // Whether the server may have something of this name that the catalog here lacks.
    bool is_reserved(const std::string& name, const CatalogView& catalog) const;

    std::map<Oid, Heap> by_table;
    std::optional<Slot> serializable; // The one backend that may use rows at that level.
};

}
