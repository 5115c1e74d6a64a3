#include "pgcontend/sql/row_bounds.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/sql/psql.hpp"
#include "pgcontend/sql/statement.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <optional>

namespace pgcontend::sql {
namespace {

using Tree = nlohmann::json;

// Null if there is no such member.
const Tree& member(const Tree& tree, std::initializer_list<const char*> path) {
    static const Tree null;
    const Tree* at = &tree;
    for (const char* const key : path) {
        if (!at->contains(key)) return null;
        at = &at->at(key);
    }
    return *at;
}

std::string string_in(const Tree& tree, std::initializer_list<const char*> path) {
    const Tree& found = member(tree, path);
    return found.is_string() ? found.get<std::string>() : "";
}

class BoundFinder {
public:
    BoundFinder(const Tree& statement, const std::string& text) : text_(text) {
        table_ = string_in(statement, {"relation", "alias", "aliasname"});
        if (table_.empty()) table_ = string_in(statement, {"relation", "relname"});
        joins_ = table_.empty()
                     ? member(statement, {"fromClause"}).size() != 1
                     : statement.contains("fromClause") || statement.contains("usingClause");
        add("ctid", integer_of(member(statement, {"limitCount"})));
        for (const Tree& query : member(statement, {"withClause", "ctes"}))
            if (const auto rows = rows_of(member(query, {"CommonTableExpr", "ctequery"})))
                limited_queries_[string_in(query, {"CommonTableExpr", "ctename"})] = *rows;
        add_condition(member(statement, {"whereClause"}));
    }

    std::vector<ColumnBound> bounds() {
        for (const auto& [column, low] : lows_)
            if (const auto high = highs_.find(column); high != highs_.end())
                bounds_.push_back({column, std::max(high->second - low + 1, 1.0), true});
        return std::move(bounds_);
    }

private:
    void add_condition(const Tree& condition) {
        if (string_in(condition, {"BoolExpr", "boolop"}) == "AND_EXPR") {
            for (const Tree& part : member(condition, {"BoolExpr", "args"}))
                add_condition(part);
        } else if (const Tree& link = member(condition, {"SubLink"});
                   string_in(link, {"subLinkType"}) == "ANY_SUBLINK" &&
                   !link.contains("operName")) {
            add(column_of(member(link, {"testexpr"})), rows_of(member(link, {"subselect"})));
        } else if (condition.contains("A_Expr")) {
            add_comparison(condition.at("A_Expr"));
        }
    }

    void add_comparison(const Tree& comparison) {
        const std::string column = column_of(member(comparison, {"lexpr"}));
        const std::string kind = string_in(comparison, {"kind"});
        const std::string sign = string_in(comparison.at("name").back(), {"String", "sval"});
        const Tree& right = member(comparison, {"rexpr"});
        const Tree& list = member(right, {"List", "items"});
        if (kind == "AEXPR_BETWEEN") {
            add_limit(lows_, column, list.at(0));
            add_limit(highs_, column, list.at(1));
        } else if (kind == "AEXPR_IN" && sign == "=" &&
                   std::all_of(list.begin(), list.end(), is_constant)) {
            add(column, static_cast<double>(list.size()));
        } else if (kind == "AEXPR_OP_ANY" && sign == "=" &&
                   string_in(right, {"SubLink", "subLinkType"}) == "ARRAY_SUBLINK") {
            add(column, rows_of(member(right, {"SubLink", "subselect"})));
        } else if (kind == "AEXPR_OP" && sign == "=") {
            add(column, is_constant(right) ? 1 : rows_of_query(qualifier_of(right)));
        } else if (kind == "AEXPR_OP" && (sign == ">" || sign == ">=")) {
            add_limit(lows_, column, right);
        } else if (kind == "AEXPR_OP" && (sign == "<" || sign == "<=")) {
            add_limit(highs_, column, right);
        }
    }

    void add(const std::string& column, std::optional<double> values) {
        if (!column.empty() && values) bounds_.push_back({column, *values});
    }

    void add_limit(std::map<std::string, double>& limits, const std::string& column,
                   const Tree& value) const {
        if (const auto number = integer_of(value); number && !column.empty())
            limits[column] = *number;
    }

    static bool is_constant(const Tree& value) {
        return value.contains("A_Const") || member(value, {"TypeCast", "arg"}).contains("A_Const");
    }

    // The tree does not tell a negative integer from zero, but the text does.
    std::optional<double> integer_of(const Tree& value) const {
        const Tree& constant = member(value, {"A_Const"});
        if (!constant.contains("ival") || text_.at(constant.value("location", 0U)) == '-')
            return std::nullopt;
        return constant.at("ival").value("ival", 0.0);
    }

    static std::string qualifier_of(const Tree& value) {
        const Tree& fields = member(value, {"ColumnRef", "fields"});
        return fields.size() < 2 ? "" : string_in(fields[fields.size() - 2], {"String", "sval"});
    }

    // Empty unless it is surely a column of the table that is written.
    std::string column_of(const Tree& value) const {
        const Tree& fields = member(value, {"ColumnRef", "fields"});
        if (fields.empty() || (joins_ && qualifier_of(value) != table_)) return {};
        return string_in(fields.back(), {"String", "sval"});
    }

    std::optional<double> rows_of_query(const std::string& name) const {
        const auto found = limited_queries_.find(name);
        return found == limited_queries_.end() ? std::nullopt : std::optional(found->second);
    }

    std::optional<double> rows_of(const Tree& query) const {
        if (const auto limit = integer_of(member(query, {"SelectStmt", "limitCount"})))
            return limit;
        const Tree& from = member(query, {"SelectStmt", "fromClause"});
        if (from.size() != 1) return std::nullopt;
        return rows_of_query(string_in(from[0], {"RangeVar", "relname"}));
    }

    const std::string& text_;
    std::string table_; // Or its alias.
    bool joins_ = false;
    std::map<std::string, double> limited_queries_; // Of its WITH clause.
    std::map<std::string, double> lows_;
    std::map<std::string, double> highs_;
    std::vector<ColumnBound> bounds_;
};

// Of a number, or of a variable that is declared with one. Zero for anything else.
std::uint64_t value_at(const Words& words, std::size_t at) {
    const std::vector<Token>& tokens = words.tokens();
    if (at < tokens.size() && tokens[at].kind == Token::Kind::word) {
        at = words.find({tokens[at].name()});
        while (at < tokens.size() && !tokens[at].is_among({":=", "=", "default", ";"}))
            ++at;
        ++at;
    }
    if (at >= tokens.size() || tokens[at].kind != Token::Kind::number) return 0;
    return std::strtoull(std::string(tokens[at].text).c_str(), nullptr, 10);
}

}

std::vector<ColumnBound> column_bounds(const std::string& statement) {
    try {
        const Tree tree = parse_tree(statement);
        if (tree.contains("UpdateStmt") || tree.contains("DeleteStmt") ||
            tree.contains("SelectStmt"))
            return BoundFinder(tree.front(), statement).bounds();
    } catch (const InputError&) {
        // The server has taken it, so its grammar is a later release's.
    }
    return {};
}

std::uint64_t rows_per_round(std::string text) {
    std::ranges::replace(text, '$', ' '); // The body is dollar-quoted.
    const Words words(text);
    if (!words.has({"loop"})) return 0;
    std::uint64_t rows = 0;
    for (std::size_t at = 0; at < words.tokens().size(); ++at) {
        const Token& token = words.tokens()[at];
        if (token.is("limit") || (token.is("by") && words.has_at(at + 2, {"loop"})))
            rows = std::max(rows, value_at(words, at + 1));
        else if (token.is_among({"and", "<", "<=", ":="}) && words.has_at(at + 2, {"+"}))
            rows = std::max(rows, value_at(words, at + 3));
    }
    return rows > 1 ? rows : 0; // A step of one is a counter's.
}

}
