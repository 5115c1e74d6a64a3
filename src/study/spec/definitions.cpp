#include "definitions.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {

void Definitions::execute(const CreateTable& create) {
    const RowDefinition& rows = create.rows;
    if (!rows.references.empty()) require_setup("REFERENCES");
    const Oid oid = tables_.execute(create);
    if (oid == 0) return;
    // A name that is too long is only cut short, but one that is taken may fail the statement.
    for (const IndexDefinition& index : rows.indexes)
        if (index.name.size() <= max_name_bytes) require_free(index.name);
    Heap& heap = heaps_.by_table.emplace(oid, Heap{oid, create.name, rows.columns, rows.obstacle})
                     .first->second;
    try {
        define(heap, rows);
    } catch (const InputError& error) {
        if (!rows.references.empty()) throw;
        heap.obstacle = error.what();
    }
}

void Definitions::define(Heap& heap, const RowDefinition& rows) {
    for (const Column& column : heap.columns)
        assigned(evaluate(column.default_value), column);
    for (const IndexDefinition& index : rows.indexes) {
        require_free(index.name);
        heap.add_index(index);
    }
    for (const Reference& reference : rows.references) {
        require_free(reference.name);
        const Oid parent = tables_.lock_existing(reference.parent, LockMode::share_row_exclusive);
        heap.add_foreign_key(reference, heaps_.by_table.at(parent).usable());
    }
}

void Definitions::execute(const CreateIndex& create) {
    require_setup("CREATE INDEX");
    Heap& heap = heaps_.by_table.at(tables_.lock_existing(create.table, LockMode::share)).usable();
    require_free(create.index.name);
    heap.add_index(create.index);
    access_.on_rollback([&heap] { heap.indexes.pop_back(); });
}

// Dropping a foreign key drops its triggers on the parent.
void Definitions::execute(const DropTable& drop) {
    std::vector<Oid> parents;
    for (const std::string& name : drop.names) {
        const auto table = heaps_.by_table.find(catalog_.find(name));
        if (table == heaps_.by_table.end()) continue;
        for (const auto& [child, key] : heaps_.references_to(table->first))
            if (catalog_.sees(child->oid) && std::ranges::count(drop.names, child->name) == 0)
                throw InputError(fmt::format("drop {} first or with it, since it refers to {}",
                                             in_quotes(child->name), in_quotes(name)));
        for (const ForeignKey& key : table->second.foreign_keys)
            parents.push_back(key.parent);
    }
    if (!parents.empty()) require_setup("dropping a table that has a foreign key");
    tables_.execute(drop);
    for (const Oid parent : parents)
        tables_.lock(parent);
}

// The server would choose another name, or fail.
void Definitions::require_free(const std::string& name) const {
    if (name.size() > max_name_bytes || catalog_.find(name) != 0 ||
        heaps_.is_reserved(name, catalog_))
        throw InputError(fmt::format("the name {} is taken or too long; give the key or index "
                                     "another",
                                     in_quotes(name)));
}

void Definitions::require_setup(std::string_view what) const {
    if (is_session_)
        throw InputError(
            fmt::format("{} is supported only in the setup and teardown of the whole spec", what));
}

}
