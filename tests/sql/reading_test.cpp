#include "pgcontend/config/input_error.hpp"
#include "pgcontend/sql/client.hpp"
#include "pgcontend/sql/normalized.hpp"
#include "pgcontend/sql/statement.hpp"
#include "support/catch.hpp"

namespace pgcontend::sql {
namespace {

using Texts = std::vector<std::string>;

Texts statements_in(std::string_view text) {
    Texts texts;
    for (const Statement& statement : split(text, "file"))
        texts.push_back(std::to_string(statement.line) + ": " + statement.text);
    return texts;
}

// The queries of one run, with > before each round trip and ; after each transaction.
std::string trace_of(const std::string& script, QueryMode mode = QueryMode::simple) {
    std::string trace;
    const std::vector<Command> commands = parse_script(script, "file");
    Client(commands, mode, {}).run([&](const Action& action) {
        trace += (action.round_trip ? ">" : "") + action.query.text +
                 (action.ends_transaction ? ";" : "");
    });
    return trace;
}

std::string refusal_of(const std::string& script) {
    try {
        return "none: " + trace_of(script, QueryMode::extended);
    } catch (const InputError& error) {
        return error.what();
    }
}

}

TEST_CASE("a semicolon ends a statement only where it does for PostgreSQL") {
    CHECK(statements_in("SELECT 1 AS a$b$c; /* ; */\nSELECT $b$;$b$, U&';';;") ==
          Texts{"1: SELECT 1 AS a$b$c", "2: SELECT $b$;$b$, U&';'"});
    const std::string function =
        "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END";
    CHECK(statements_in(function + "; END") == Texts{"1: " + function, "1: END"});
    CHECK(trace_of(function + "; TABLE t") == '>' + function + ";>TABLE t;");
    CHECK(statements_in("CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)").size() == 1);
}

TEST_CASE("the syntax of releases after the parser's is split all the same") {
    CHECK(statements_in("SELECT 'é', 1_000, 0xFF;\nSELECT a IS JSON") ==
          Texts{"1: SELECT 'é', 1_000, 0xFF", "2: SELECT a IS JSON"});
}

TEST_CASE("one branch of each condition runs, and no other is evaluated") {
    CHECK(trace_of("\\if 0\n\\if 1 / 0\n\\endif\nA;\n\\elif 2 > 1\n\\if NULL\nB;\n\\else\nC;\n"
                   "\\endif\n\\elif 1 / 0\nD;\n\\else\nE;\n\\endif\nF") == ">C;>F;");
}

TEST_CASE("what is sent together shares a round trip and a transaction") {
    CHECK(trace_of("A \\; B; C \\;") == ">AB;>C;");
    CHECK(trace_of("A \\; BEGIN \\; B; C; COMMIT AND CHAIN; D") == ">AB>C>;>D;");
    CHECK(trace_of("\\startpipeline\nA; B;\n\\syncpipeline\nC;\n\\endpipeline\nD",
                   QueryMode::extended) == ">AB;C;>D;");
}

TEST_CASE("variables go into strings only in simple mode, and never into a cast") {
    const std::string script = "\\set int 4 / 2.0\nSELECT t_:int, ':int', a::int";
    CHECK(trace_of(script) == ">SELECT t_2, '2', a::int;");
    CHECK(trace_of(script, QueryMode::prepared) == ">SELECT t_$1, ':int', a::int;");
}

TEST_CASE("a faulty script is refused with its line") {
    for (const char* second_line :
         {"\\if 1", "\\endif", "\\shell true", "\\setshell a true", "\\echo", "\\set a 1 +",
          "\\set a hash()", "\\set a :b", "\\set a 9223372036854775807 + 1", "\\sleep 1 h",
          "\\endpipeline", "SAVEPOINT a", "BEGIN; RELEASE a", "SELECT 'a"})
        CHECK(refusal_of(std::string("A;\n") + second_line).substr(0, 7) == "file:2:");
    CHECK(refusal_of("\\set a " + std::string(5000, '(')).ends_with("200 deep at most"));
}

TEST_CASE("a grouped constant gets its value back, and a condition keeps its parameter") {
    CHECK(with_matching_constants("SELECT a / $1 FROM t WHERE a / $2 > 0 GROUP BY a / 10") ==
          "SELECT a / 10 FROM t WHERE a / $2 > 0 GROUP BY a / 10 ");
}

}
