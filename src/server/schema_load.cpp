#include "schema_load.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgcontend::server {
namespace {

// The NAME in `KIND "NAME" does not exist`.
std::optional<std::string> missing_name(std::string_view message, std::string_view kind) {
    const std::size_t end = message.rfind("\" does not exist");
    const std::string opening = std::string(kind) + " \"";
    const std::size_t start = message.find(opening);
    if (end == message.npos || start == message.npos || start + opening.size() > end)
        return std::nullopt;
    return std::string(message.substr(0, end).substr(start + opening.size()));
}

// All is loaded into one database, and nothing may reach another server.
bool is_for_elsewhere(const sql::Words& words) {
    return words.begins_with_any({"create", "alter", "drop"}) &&
           (words.has_at(1, {"database"}) || words.has_at(1, {"subscription"}));
}

// Another release's settings, what --clean drops, and what is there from the start.
bool may_fail(const sql::Words& words, const ServerError& error) {
    return words.begins_with_any({"set", "drop", "comment", "security", "grant", "revoke"}) ||
           (words.begins({"alter"}) && words.has({"drop"})) ||
           (words.begins({"create", "schema"}) && error.sqlstate == "42P06") ||
           words.begins({"create", "role"}) || words.begins({"create", "tablespace"});
}

// The table that the statement adds a partition to, as it is written there. Empty if there is none.
std::string parent_in(const sql::Words& words) {
    if (words.begins({"alter", "table"}) && words.has({"attach", "partition"}) &&
        !words.has_at(2, {"if"}))
        return words.text(words.has_at(2, {"only"}) ? 3 : 2, words.find({"attach", "partition"}));
    if (!words.begins({"create", "table"}) || words.has({"references"})) return {};
    const std::size_t name = words.find({"partition", "of"}) + 2;
    return words.text(name, name + (words.has_at(name + 1, {"."}) ? 3 : 1));
}

// PostgreSQL reads the bounds of all a table's partitions to add one more, so 5,000 take over a
// minute. While a dump is adding partitions to one table, this hides the earlier ones from it.
class HiddenPartitions {
public:
    explicit HiddenPartitions(ScratchSession& session) : session_(session) {}

    void prepare_for(const sql::Words& words) {
        constexpr std::size_t most_shown = 100;
        const std::string parent = parent_in(words);
        const bool needs_none =
            parent.empty() && ((words.begins({"create", "table"}) && !words.has({"references"}) &&
                                !words.has({"as"})) ||
                               (words.begins({"alter", "table"}) &&
                                words.has_at(words.tokens().size() - 3, {"owner", "to"})));
        if (needs_none) return;
        if (parent != parent_) {
            restore();
            parent_ = parent;
            added_ = 0;
        } else if (!parent.empty() && ++added_ % most_shown == 0) {
            hide();
        }
    }

    void restore() {
        if (oid_ == 0) return;
        // The second update makes the server forget the partitions that it knew.
        session_.run(
            fmt::format("UPDATE pg_catalog.pg_inherits SET inhparent = {0} WHERE inhparent = 0;"
                        "UPDATE pg_catalog.pg_class SET relhassubclass = true WHERE oid = {0}",
                        std::exchange(oid_, 0)));
    }

private:
    // A foreign key of a table to itself needs every partition for each new one.
    void hide() {
        const Rows parent = session_.run(fmt::format(
            "SELECT oid FROM pg_catalog.pg_class c WHERE oid = to_regclass({}) "
            "AND current_setting('is_superuser')::bool "
            "AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE confrelid = c.oid)",
            session_.literal(parent_)));
        if (parent.size() == 0) return;
        oid_ = parent.oid(0, 0);
        session_.run(fmt::format(
            "UPDATE pg_catalog.pg_inherits SET inhparent = 0 WHERE inhparent = {}", oid_));
    }

    ScratchSession& session_;
    std::string parent_;
    std::size_t added_ = 0;
    Oid oid_ = 0; // The parent's, while some are hidden.
};

void load_command(ScratchSession& session, Instance& instance, HiddenPartitions& hidden,
                  const sql::PsqlCommand& command) {
    const sql::Words words(command.text);
    hidden.prepare_for(words);
    // Each statement commits, so that one can be run again when a role turns out to be missing.
    if (is_for_elsewhere(words) || words.begins_with_any({"begin", "start", "commit", "end"}))
        return;
    for (;;) {
        try {
            const Rows rows = session.run(command.text, command.copy_data);
            if (command.is_gexec)
                for (const sql::PsqlCommand& generated : generated_by(command, rows))
                    load_command(session, instance, hidden, generated);
            return;
        } catch (const ServerError& error) {
            if (supply_missing_object(instance, error)) continue;
            if (error.sqlstate != "42601" && !error.sqlstate.empty() && may_fail(words, error))
                return;
            std::string message = describe_failure(command, error);
            if (words.begins({"create", "extension"}))
                message += fmt::format("\nInstall the extension for this host's PostgreSQL {}, or "
                                       "set PG_CONFIG to a server that has it.",
                                       instance.release());
            throw InputError(message);
        }
    }
}

}

void load_schema(ScratchSession& session, Instance& instance,
                 const std::vector<sql::PsqlCommand>& commands) {
    HiddenPartitions hidden(session);
    for (const sql::PsqlCommand& command : commands)
        load_command(session, instance, hidden, command);
    hidden.restore();
    session.run("DISCARD ALL");
    // A dump leaves materialized views unfilled, which production's are not.
    session.run("UPDATE pg_class SET relispopulated = true WHERE relkind = 'm'");
    // A foreign table must not carry the migration's writes to a real server.
    session.run(
        "UPDATE pg_foreign_server SET srvoptions = '{host=/dev/null/no-foreign-servers}' "
        "WHERE srvoptions IS NOT NULL OR srvfdw IN (SELECT oid FROM pg_foreign_data_wrapper "
        "WHERE fdwname IN ('postgres_fdw', 'dblink_fdw'))");
    while (instance.next_log_line()) {
    }
}

bool supply_missing_object(Instance& instance, const ServerError& error) {
    if (!sql::is_among(error.sqlstate, {"42704", "22023", "3D000"})) return false;
    // Who may do what is not in the dump, so a role may do everything.
    constexpr std::pair<const char*, const char*> remedies[] = {
        {"role", "CREATE ROLE {} SUPERUSER"},
        {"tablespace", "CREATE TABLESPACE {} LOCATION ''"},
        {"Tablespace", "CREATE TABLESPACE {} LOCATION ''"},
        {"database", "CREATE DATABASE {} TEMPLATE template0"},
    };
    for (const auto& [kind, statement] : remedies)
        if (const auto name = missing_name(error.what(), kind)) {
            try {
                ScratchSession session(instance, "template1");
                session.run(fmt::format(fmt::runtime(statement), session.identifier(*name)));
                return true;
            } catch (const ServerError&) {
                // It exists or cannot, so the first error stands.
            }
        }
    return false;
}

}
