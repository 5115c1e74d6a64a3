#include "parse_rows.hpp"

#include "pgcontend/config/input_error.hpp"

namespace pgcontend::spec {
namespace {

void add_condition(Scan& scan, Expression condition) {
    const bool is_operation = condition.kind == Expression::Kind::operation;
    if (is_operation && condition.name == "AND_EXPR") {
        for (Expression& part : condition.arguments)
            add_condition(scan, std::move(part));
        return;
    }
    if (is_operation && condition.name == "IS_NOT_NULL" && condition.arguments.size() == 1 &&
        !scan.gate) {
        std::optional<AdvisoryCall> call = as_advisory_call(condition.arguments.front());
        if (call && call->action == AdvisoryCall::Action::lock) {
            scan.gate = std::move(call);
            return;
        }
    }
    scan.conditions.push_back(std::move(condition));
}

Scan read_scan(const ParseTree::Node& statement, const ParseTree::Node& table) {
    Scan scan{read_range_var(table).name};
    if (statement.has("whereClause"))
        add_condition(scan, read_expression(statement.child("whereClause"), scan.table));
    return scan;
}

Select::Target read_target(const ParseTree::Node& node, const std::string& table) {
    const ParseTree::Node value = node.child("val");
    Select::Target target{node.text("name"), read_expression(value, table)};
    const bool has_name = value.type() == "ColumnRef" || value.type() == "FuncCall";
    if (target.name.empty()) target.name = has_name ? target.value.name : "?column?";
    if (table.empty()) target.call = as_advisory_call(target.value);
    return target;
}

Scan::SortKey read_sort_key(const ParseTree::Node& node, const Select& select) {
    const Expression key = read_expression(node.child("node"), select.from->table);
    const auto is_key = [&](const Expression& value) {
        return value.kind == Expression::Kind::column && value.name == key.name;
    };
    // The name of an output column would win over the table's.
    const auto hides_key = [&](const Select::Target& target) {
        return target.name == key.name && !is_key(target.value);
    };
    if (!is_key(key) || std::ranges::any_of(select.targets, hides_key))
        refuse_unsupported("ORDER BY anything but the table's columns");
    node.accept("sortby_nulls", "SORTBY_NULLS_DEFAULT");
    return {key.name, node.text("sortby_dir") == "SORTBY_DESC"};
}

void read_locking_clause(const ParseTree::Node& node, Select& select) {
    for (const ParseTree::Node& table : node.list("lockedRels"))
        if (read_range_var(table).name != select.from->table)
            refuse_unsupported("locking another table's rows");
    const std::string strength = node.text("strength");
    const RowMode mode = strength == "LCS_FORKEYSHARE"      ? RowMode::key_share
                         : strength == "LCS_FORSHARE"       ? RowMode::share
                         : strength == "LCS_FORNOKEYUPDATE" ? RowMode::no_key_update
                                                            : RowMode::update;
    const std::string policy = node.text("waitPolicy");
    const WaitPolicy wait = policy == "LockWaitError"  ? WaitPolicy::nowait
                            : policy == "LockWaitSkip" ? WaitPolicy::skip_locked
                                                       : WaitPolicy::block;
    // Of several clauses, the strongest mode and the least patient policy count.
    select.mode = std::max(select.mode.value_or(mode), mode);
    select.wait = std::max(select.wait, wait);
}

void accept_plain_select(const ParseTree::Node& node) {
    if (!node.accept("op", "SETOP_NONE")) refuse_unsupported("UNION, INTERSECT or EXCEPT");
    if (!node.accept("limitOption", "LIMIT_OPTION_DEFAULT"))
        node.accept("limitOption", "LIMIT_OPTION_COUNT");
}

}

Select read_select(const ParseTree::Node& node) {
    accept_plain_select(node);
    Select select;
    if (const std::vector<ParseTree::Node> tables = node.list("fromClause"); !tables.empty()) {
        if (tables.size() > 1 || tables[0].type() != "RangeVar")
            refuse_unsupported("FROM anything but one table");
        select.from = read_scan(node, tables[0]);
    }
    for (const ParseTree::Node& target : node.list("targetList"))
        select.targets.push_back(read_target(target, select.from ? select.from->table : ""));
    if (!select.from) return select;

    for (const ParseTree::Node& key : node.list("sortClause"))
        select.from->order.push_back(read_sort_key(key, select));
    if (node.has("limitCount")) {
        const Value limit = read_expression(node.child("limitCount"), {}).constant;
        if (limit.type != Type::integer || limit.number < 1)
            refuse_unsupported("a LIMIT that is not a positive integer");
        select.from->limit = limit.number;
    }
    for (const ParseTree::Node& clause : node.list("lockingClause"))
        read_locking_clause(clause, select);
    return select;
}

Insert read_insert(const ParseTree::Node& node) {
    Insert insert{read_range_var(node.child("relation")).name, {}, {}};
    node.accept("override", "OVERRIDING_NOT_SET");
    for (const ParseTree::Node& column : node.list("cols"))
        insert.columns.push_back(column.text("name"));
    const ParseTree::Node source = node.child("selectStmt");
    if (!source.has("valuesLists")) refuse_unsupported("an INSERT without a list of VALUES");
    accept_plain_select(source);
    for (const ParseTree::Node& row : source.list("valuesLists")) {
        std::vector<Expression>& values = insert.rows.emplace_back();
        for (const ParseTree::Node& value : row.list("items"))
            values.push_back(read_expression(value, {}));
        const std::size_t wanted =
            insert.columns.empty() ? insert.rows.front().size() : insert.columns.size();
        if (values.size() != wanted) throw InputError("give each row a value for each column");
    }
    return insert;
}

Update read_update(const ParseTree::Node& node) {
    Update update{read_scan(node, node.child("relation")), {}, {}};
    for (const ParseTree::Node& target : node.list("targetList")) {
        update.columns.push_back(target.text("name"));
        update.values.push_back(read_expression(target.child("val"), update.scan.table));
    }
    return update;
}

Delete read_delete(const ParseTree::Node& node) {
    return {read_scan(node, node.child("relation"))};
}

}
