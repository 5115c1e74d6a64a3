#include "pgcontend/config/input_error.hpp"
#include "pgcontend/sql/migration_files.hpp"
#include "pgcontend/sql/row_bounds.hpp"
#include "support/catch.hpp"

namespace pgcontend::sql {
namespace {

// Each statement after its line, with + if the tool keeps its transaction open and ! if it commits.
std::string applied(const std::string& name, std::string_view text) {
    Migration migration;
    try {
        add_migration_file(migration, split_lines(text, name), name);
    } catch (const InputError& error) {
        return error.what();
    }
    std::string summary;
    for (const PsqlCommand& command : migration.commands)
        summary += std::to_string(command.line) + ':' + command.text +
                   " +!"[static_cast<std::size_t>(command.framing)];
    return summary;
}

std::string bounds_of(const std::string& statement) {
    std::string summary;
    for (const ColumnBound& bound : column_bounds(statement))
        summary += bound.column + '=' + std::to_string(static_cast<long>(bound.values)) + ' ';
    return summary;
}

}

TEST_CASE("a migration file has the transactions that its tool would give it") {
    const std::string two = "VACUUM_A;\nVACUUM_B;\n";
    CHECK(applied("change.sql", two) == "1:VACUUM_A 2:VACUUM_B ");
    CHECK(applied("V1.2__change.sql", two) == "1:VACUUM_A+2:VACUUM_B!");
    CHECK(applied("R__views.sql", two) == "1:VACUUM_A+2:VACUUM_B!");
    CHECK(applied("V3__clean.sql", "VACUUM a;\nVACUUM b;") == "1:VACUUM a 2:VACUUM b ");
    CHECK(applied("7_change.up.sql", two) == "1:VACUUM_A+2:VACUUM_B!");
    CHECK(applied("7_change.up.sql", "VACUUM a;") == "1:VACUUM a ");
}

TEST_CASE("only the upward part of a file of goose or dbmate is applied") {
    CHECK(applied("1_a.sql", "-- +goose Up\nA;\nB;\n-- +goose Down\nC;") == "2:A+3:B!");
    CHECK(applied("1_a.sql", "-- +goose NO TRANSACTION\n-- +goose Up\nA;\nB;") == "3:A 4:B ");
    CHECK(applied("1_a.sql", "-- migrate:down\nC;\n-- migrate:up\nA;") == "4:A!");
    CHECK(applied("1_a.sql", "-- migrate:up transaction:false\nVACUUM;\n-- migrate:down\nC;") ==
          "2:VACUUM ");
}

TEST_CASE("the SQL is picked out of the log that Rails writes") {
    CHECK(applied("migrate.sql", "Migrating to AddNick (20240101)\n"
                                 "  \x1b[1mTRANSACTION (0.1ms)\x1b[0m  BEGIN\n"
                                 "-- add_column(:users, :nick, :text)\n"
                                 "   (1.5ms)  ALTER TABLE users\nADD nick text\n"
                                 "   -> 0.0016s\n"
                                 "  Create (0.3ms)  INSERT INTO schema_migrations VALUES ($1)\n"
                                 "  TRANSACTION (0.4ms)  COMMIT\n") ==
          "2:BEGIN 4:ALTER TABLE users\nADD nick text 8:COMMIT ");
    CHECK(applied("plain.sql", "A; -- took (2ms)  once\nB;") == "1:A 2:B ");
}

TEST_CASE("what is not SQL in a script is followed as psql would, or refused with its line") {
    CHECK(applied("a.sql", "\\set ON_ERROR_STOP on\nCOPY t FROM stdin;\nit's\n\\.\nB") ==
          "2:COPY t FROM stdin 5:B ");
    CHECK(applied("a.sql", "\xef\xbb\xbf"
                           "DO $$ A; $$;\r\n\r\nB;\r\n") == "1:DO $$ A; $$ 3:B ");
    CHECK(
        applied("a.sql", "A;\n\\connect production\nB;").starts_with("a.sql:2: psql's \\connect"));
    CHECK(applied("a.sql", "A;\n\\! date").starts_with("a.sql:2: psql's \\!"));
    CHECK(applied("a.sql", "A;\nSELECT 'open").starts_with("a.sql:2"));
}

TEST_CASE("a loop shows the size of its batches by a LIMIT or by the step of its key") {
    CHECK(rows_per_round("DO $$ BEGIN LOOP DELETE FROM t WHERE id IN (TABLE u LIMIT 500);") == 500);
    CHECK(rows_per_round("DO $b$ BEGIN FOR i IN 1..9000 BY 300 LOOP END LOOP; END $b$") == 300);
    CHECK(rows_per_round("DO $$ DECLARE n int := 2000; BEGIN LOOP lo := lo + n; END LOOP") == 2000);
    CHECK(rows_per_round("DO $$ BEGIN LOOP UPDATE t SET n = n + 5; i := i + 1; END LOOP") == 0);
    CHECK(rows_per_round("DO $$ BEGIN UPDATE t SET n = (TABLE u LIMIT 5); COMMIT; END $$") == 0);
}

TEST_CASE("a WHERE clause bounds a column only if no row can escape it") {
    CHECK(bounds_of("UPDATE t SET a = 1 WHERE id = 5 AND b IN (1, 2, 3)") == "id=1 b=3 ");
    CHECK(bounds_of("DELETE FROM t WHERE id BETWEEN 11 AND 20") == "id=10 ");
    CHECK(bounds_of("DELETE FROM t WHERE id IN (SELECT id FROM t LIMIT 50)") == "id=50 ");
    CHECK(bounds_of("UPDATE t SET a = 1 WHERE id = 5 OR b = 1").empty());
    CHECK(bounds_of("UPDATE t SET a = 1 WHERE id = b").empty());
    CHECK(bounds_of("UPDATE t SET a = 1 WHERE id NOT IN (1, 2)").empty());
    CHECK(bounds_of("UPDATE t SET a = 1 WHERE id BETWEEN -900 AND 1").empty());
    CHECK(bounds_of("UPDATE t SET a = 1 FROM u WHERE u.id = 5").empty());
}

}
