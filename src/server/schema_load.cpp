#include "schema_load.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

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

void load_command(ScratchSession& session, Instance& instance, const sql::PsqlCommand& command) {
    const sql::Words words(command.text);
    // Each statement commits, so that one can be run again when a role turns out to be missing.
    if (is_for_elsewhere(words) || words.begins_with_any({"begin", "start", "commit", "end"}))
        return;
    for (;;) {
        try {
            const Rows rows = session.run(command.text, command.copy_data);
            if (command.is_gexec)
                for (const sql::PsqlCommand& generated : generated_by(command, rows))
                    load_command(session, instance, generated);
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
    for (const sql::PsqlCommand& command : commands)
        load_command(session, instance, command);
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
