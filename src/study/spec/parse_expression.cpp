#include "parse_expression.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

namespace pgcontend::spec {
namespace {

// Expressions are evaluated by recursion, on a fiber's small stack.
constexpr int max_expression_depth = 32;

class ExpressionReader {
public:
    using Node = ParseTree::Node;

    explicit ExpressionReader(const std::string& table) : table_(table) {}

    Expression read(const Node& node) {
        if (node.type() == "A_Const") return {Expression::Kind::constant, read_literal(node)};
        if (node.type() == "ColumnRef") return column(node.list("fields"));
        if (node.type() == "SetToDefault") return {};
        if (node.type() == "A_Expr") return infix(node);
        if (node.type() == "BoolExpr") return operation(node.text("boolop"), node.list("args"));
        if (node.type() == "NullTest")
            return operation(node.text("nulltesttype"), {node.child("arg")});
        if (node.type() != "FuncCall")
            refuse_unsupported("the expression that PostgreSQL's parser calls " + node.type());
        node.accept("funcformat", "COERCE_EXPLICIT_CALL");
        return operation(unqualified(node.list("funcname")), node.list("args"));
    }

private:
    static std::string unqualified(const std::vector<Node>& parts) {
        if (parts.size() > 1) refuse_unsupported("a schema before a function or an operator");
        return last_name(parts);
    }

    // The name is empty for *.
    Expression column(const std::vector<Node>& parts) const {
        if (parts.size() > 2 || (parts.size() == 2 && parts[0].text("sval") != table_))
            refuse_unsupported("a column of another table");
        return {Expression::Kind::column, {}, parts.back().text("sval")};
    }

    Expression infix(const Node& node) {
        const std::string kind = node.text("kind");
        const std::string name = unqualified(node.list("name"));
        std::vector<Node> operands;
        if (node.has("lexpr")) operands.push_back(node.child("lexpr"));
        const Node right = node.child("rexpr");
        if (kind == "AEXPR_OP") {
            operands.push_back(right);
            return operation(name, operands);
        }
        if (kind != "AEXPR_IN" && kind != "AEXPR_BETWEEN")
            refuse_unsupported("the operator that PostgreSQL's parser calls " + kind);
        std::ranges::copy(right.list("items"), std::back_inserter(operands));
        Expression test = operation(kind, operands);
        if (name != "<>") return test;
        return {Expression::Kind::operation, {}, "NOT_EXPR", {std::move(test)}};
    }

    Expression operation(std::string name, const std::vector<Node>& operands) {
        if (++depth_ > max_expression_depth)
            throw InputError(
                fmt::format("an expression may be {} levels deep at most", max_expression_depth));
        Expression result{Expression::Kind::operation, {}, std::move(name)};
        for (const Node& operand : operands)
            result.arguments.push_back(read(operand));
        --depth_;
        return result;
    }

    const std::string& table_;
    int depth_ = 0;
};

}

std::string last_name(const std::vector<ParseTree::Node>& parts) {
    std::string name;
    for (const ParseTree::Node& part : parts)
        name = part.text("sval");
    return name;
}

void refuse_schema() {
    throw InputError("schemas are not supported; give the table's name alone");
}

LockTables::Target read_range_var(const ParseTree::Node& node) {
    if (node.has("schemaname")) refuse_schema();
    if (!node.accept("relpersistence", "p")) refuse_unsupported("a temporary or unlogged table");
    return {node.text("relname"), !node.flag("inh")};
}

Value read_literal(const ParseTree::Node& node) {
    if (node.flag("isnull")) return {};
    if (node.has("sval")) return {Type::text, false, 0, node.child("sval").text("sval")};
    if (node.has("boolval")) return {Type::boolean, false, node.child("boolval").flag("boolval")};
    if (node.has("ival")) return {Type::integer, false, node.integer()};
    // The scanner takes an integer of over 32 bits for a float.
    const std::string digits = node.child("fval").text("fval");
    std::int64_t value = 0;
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc{} || end != last)
        refuse_unsupported("a value other than a string, a 64-bit integer or NULL");
    return {std::in_range<std::int32_t>(value) ? Type::integer : Type::bigint, false, value};
}

Expression read_expression(const ParseTree::Node& node, const std::string& table) {
    return ExpressionReader(table).read(node);
}

std::optional<AdvisoryCall> as_advisory_call(const Expression& expression) {
    using enum AdvisoryCall::Action;
    if (expression.kind != Expression::Kind::operation) return std::nullopt;
    const std::vector<Expression>& key = expression.arguments;
    std::string_view name = expression.name;
    if (name == "pg_advisory_unlock_all" && key.empty()) return AdvisoryCall{unlock_all};
    if (key.empty() || key.size() > 2) return std::nullopt;

    constexpr std::string_view suffix = "_shared";
    const bool is_shared = name.ends_with(suffix);
    if (is_shared) name.remove_suffix(suffix.size());
    if (name == "pg_advisory_lock") return AdvisoryCall{lock, is_shared, false, key};
    if (name == "pg_advisory_xact_lock") return AdvisoryCall{lock, is_shared, true, key};
    if (name == "pg_try_advisory_lock") return AdvisoryCall{try_lock, is_shared, false, key};
    if (name == "pg_try_advisory_xact_lock") return AdvisoryCall{try_lock, is_shared, true, key};
    if (name == "pg_advisory_unlock") return AdvisoryCall{unlock, is_shared, false, key};
    return std::nullopt;
}

}
