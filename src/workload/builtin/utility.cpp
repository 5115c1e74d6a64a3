// Statements that lock tables and read none.
#include "recipes.hpp"

#include <fmt/format.h>

namespace pgcontend::builtin {
namespace {

constexpr std::uint64_t max_dropped_relations = 10'000'000;

// Returns whichever of them a key picks.
Table create_bare_tables(const Settings& settings, Schema& schema) {
    for (std::uint32_t i = 1; i <= settings.tables; ++i)
        schema.create_table(fmt::format("t{}", i), {});
    return {0, settings.tables};
}

// Turns the locks of a DROP that never has to wait into steps.
class DropSteps : public sql::DdlLocks {
public:
    DropSteps(const Schema& schema, Statement& statement)
        : schema_(schema), statement_(statement) {}

    bool lock(Oid relation) override {
        statement_.lock(schema_.choice_of(relation), LockMode::access_exclusive);
        return true;
    }
    void unlock(Oid) override {} // Only a lock() that fails leads here.
    void lock_type(Oid type) override { statement_.lock_type(type, LockMode::access_exclusive); }
    void dropped(Oid) override { statement_.process_table(); }

private:
    const Schema& schema_;
    Statement& statement_;
};

}

Builtin dump(const Settings& settings, Schema& schema) {
    const Table any = create_bare_tables(settings, schema);
    Statement statement(settings, schema);
    for (const Oid table : sql::locked_by_pg_dump(schema.catalog())) {
        statement.lock(schema.choice_of(table));
        statement.process_table();
    }
    return {"dump", counted(settings.tables, "table", "tables"), statement.finish(), any};
}

Builtin drop(const Settings& settings, Schema& schema) {
    if (std::uint64_t{settings.tables} * (settings.indexes + 1) > max_dropped_relations)
        settings.refuse("indexes", fmt::format("with tables = {}, there would be more than {} "
                                               "relations; use fewer",
                                               settings.tables, max_dropped_relations));
    const Table any = create_bare_tables(settings, schema);
    sql::Oids tables;
    for (std::uint32_t place = 0; place < any.count; ++place) {
        tables.push_back(schema[{place}].oid);
        for (std::uint32_t i = 1; i <= settings.indexes; ++i)
            schema.create_index({place}, fmt::format("c{}", i));
    }

    // The first AccessExclusiveLock needs the id, to be logged for standbys.
    Statement statement(settings, schema);
    statement.assign_transaction_id();
    DropSteps steps(schema, statement);
    for (const Oid table : tables)
        sql::lock_to_drop(schema.catalog(), table, steps);
    sql::drop_tables(schema.catalog(), tables, steps);

    auto size = counted(settings.tables, "table", "tables");
    if (settings.indexes > 0) size += " of " + counted(settings.indexes, "index", "indexes");
    return {"drop", size, statement.finish(), any};
}

Transaction ddl(const Settings& settings, const Schema& schema, Table table) {
    Statement statement(settings, schema);
    statement.assign_transaction_id();
    for (const Oid oid : sql::locked_by_lock_table(schema.catalog(), schema[table].oid))
        statement.lock({schema.choice_of(oid).first, table.count}, settings.ddl_mode);
    if (settings.ddl_hold > Duration::zero()) statement.sleep(settings.ddl_hold);
    return {"ddl", statement.finish()};
}

}
