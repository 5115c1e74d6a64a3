#include "pgcontend/sql/statement.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/token.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <pg_query.h>

#include <algorithm>

namespace pgcontend::sql {
namespace {

// libpg_query writes a tree by recursion, and does not watch its stack. The grammar bounds nesting,
// but not a chain such as 1 + 1 + ..., which is a level deeper for each operator or keyword.
constexpr std::ptrdiff_t max_links = 20'000;

bool may_deepen_the_tree(const Token& token) {
    return token.kind == Token::Kind::word ||
           (token.kind == Token::Kind::symbol && !token.is_among({",", "(", ")"}));
}

}

std::vector<Statement> split(std::string_view text, std::string_view name, std::size_t first_line) {
    std::vector<Statement> statements;
    std::vector<Token> tokens;
    const auto end_statement = [&] {
        if (!tokens.empty()) statements.push_back({std::string(text_of(tokens)), tokens[0].line});
        tokens.clear();
    };
    StatementEnd end;
    for (const Token& token : scan(text, name, first_line)) {
        if (token.kind == Token::Kind::comment) continue;
        if (end.is_at(token))
            end_statement();
        else
            tokens.push_back(token);
    }
    end_statement();
    return statements;
}

nlohmann::json parse_tree(const std::string& statement) {
    if (std::ssize(statement) > max_links &&
        std::ranges::count_if(scan(statement, "the statement"), may_deepen_the_tree) > max_links)
        throw InputError(
            fmt::format("a statement may have {} words and operators at most", max_links));

    const PgQueryParseResult result = pg_query_parse(statement.c_str());
    const bool failed = result.error != nullptr;
    const std::string text = failed ? result.error->message : result.parse_tree;
    pg_query_free_parse_result(result);
    if (failed) throw InputError(printable(text));

    nlohmann::json tree = nlohmann::json::parse(text, nullptr, false);
    if (tree.is_discarded()) throw InputError("the statement is not UTF-8");
    if (tree["stmts"].size() != 1) throw InputError("this is not one statement");
    return std::move(tree["stmts"][0]["stmt"]);
}

}
