// SQL as PostgreSQL's own scanner and parser read it, through libpg_query.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::sql {

struct Statement {
    std::string text; // From its first token to its last, without the semicolon.
    std::size_t line; // Of its first token.
};

// Needs only the scanner, so it splits the SQL of any release. Throws an InputError that begins
// with "NAME:LINE" for a quotation or comment that never ends.
std::vector<Statement> split(std::string_view text, std::string_view name,
                             std::size_t first_line = 1);

// The raw parse tree of one statement, such as {"LockStmt": {"relations": [...], "mode": 8}}.
// Fields that are zero, false or empty are left out, and libpg_query leaves out a negative
// integer's value.
//
// Throws an InputError with the parser's message and no place. The grammar may be an older
// release's, so that is no reason to keep a statement from a real server.
nlohmann::json parse_tree(const std::string& statement);

}
