#include "parse_tree.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/statement.hpp"
#include "pgcontend/study/spec/sql.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::spec {
namespace {

// The parser cuts a long name short in silence, where the server sends a notice.
void check_name_length(const sql::Token& token) {
    using enum sql::Token::Kind;
    if ((token.kind == word && token.text.size() > max_name_bytes) ||
        (token.kind == quoted_name && token.text.size() > max_name_bytes + 2))
        throw InputError(fmt::format("the name {} has over {} bytes; shorten it",
                                     in_quotes(token.text), max_name_bytes));
}

}

void refuse_unsupported(std::string_view what) {
    throw InputError(fmt::format("{} is not supported; docs/spec.md lists what is", what));
}

ParseTree::ParseTree(const std::string& statement)
    : statement_(statement), tokens_(sql::scan(statement, "the statement")),
      root_(*this, sql::parse_tree(statement)) {
    std::ranges::for_each(tokens_, check_name_length);
}

void ParseTree::finish() const {
    for (const nlohmann::json& fields : unread_)
        for (const auto& field : fields.items())
            if (!field.key().ends_with("location"))
                refuse_unsupported("the clause that PostgreSQL's parser calls " + field.key());
}

// Types begin with a capital, and fields do not.
ParseTree::Node::Node(ParseTree& tree, nlohmann::json value) : tree_(&tree) {
    if (value.size() == 1 && value.begin().key()[0] <= 'Z') type_ = value.begin().key();
    fields_ = &tree.unread_.emplace_back(std::move(type_.empty() ? value : value.front()));
}

nlohmann::json ParseTree::Node::take(const char* field, nlohmann::json absent) const {
    if (!has(field)) return absent;
    nlohmann::json value = std::move(fields_->at(field));
    fields_->erase(field);
    return value;
}

bool ParseTree::Node::flag(const char* field) const {
    return take(field, false);
}

std::int64_t ParseTree::Node::number(const char* field) const {
    return take(field, 0);
}

std::string ParseTree::Node::text(const char* field) const {
    return take(field, "");
}

ParseTree::Node ParseTree::Node::child(const char* field) const {
    return {*tree_, take(field, nlohmann::json::object())};
}

std::vector<ParseTree::Node> ParseTree::Node::list(const char* field) const {
    std::vector<Node> nodes;
    for (nlohmann::json& item : take(field, nlohmann::json::array()))
        nodes.emplace_back(*tree_, std::move(item));
    return nodes;
}

bool ParseTree::Node::accept(const char* field, std::string_view text) const {
    return fields_->value(field, "") == text && fields_->erase(field) > 0;
}

// libpg_query leaves out a value that is not positive, so that is read from the statement.
std::int64_t ParseTree::Node::integer() const {
    if (const std::int64_t value = child("ival").number("ival")) return value;
    const auto& tokens = tree_->tokens_;
    const auto first =
        std::ranges::lower_bound(tokens, tree_->statement_.data() + number("location"), {},
                                 [](const sql::Token& token) { return token.text.data(); });
    const auto digits =
        std::ranges::find(first, tokens.end(), sql::Token::Kind::number, &sql::Token::kind);
    return digits == tokens.end() ? 0 : -std::stoll(std::string(digits->text));
}

}
