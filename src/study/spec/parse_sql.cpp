// A new statement is a struct in sql.hpp, a function here that reads its node, and a line in
// read_statement(). A clause that the function does not read is refused.
#include "parse_rows.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/statement.hpp"
#include "pgcontend/study/spec/sql.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace pgcontend::spec {
namespace {

using Node = ParseTree::Node;

constexpr double max_timeout_ms = 2'147'483'647;

// As the server reads a setting in milliseconds: a fraction is rounded to the next smaller unit.
std::optional<double> milliseconds_in(std::string_view text) {
    struct Unit {
        std::string_view name;
        double size;
        double precision;
    };
    constexpr auto units = std::to_array<Unit>({{"", 1, 1},
                                                {"us", 1e-3, 1e-3},
                                                {"ms", 1, 1e-3},
                                                {"s", 1e3, 1},
                                                {"min", 6e4, 1e3},
                                                {"h", 36e5, 6e4},
                                                {"d", 864e5, 36e5}});
    double count = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, count);
    const auto unit = std::ranges::find(units, lower_case(trimmed({end, last})), &Unit::name);
    if (error != std::errc{} || unit == units.end()) return std::nullopt;
    return std::rint(std::rint(count * unit->size / unit->precision) * unit->precision);
}

Isolation read_isolation(const Node& node) {
    const std::string level = read_literal(node).text;
    if (level == "serializable") return Isolation::serializable;
    if (level == "repeatable read") return Isolation::repeatable_read;
    return level == "read committed" ? Isolation::read_committed : Isolation::read_uncommitted;
}

Command read_transaction(const Node& node) {
    const std::string kind = node.text("kind").substr(std::string_view("TRANS_STMT_").size());
    if (kind == "COMMIT") return Commit{};
    if (kind == "ROLLBACK") return Rollback{};
    if (kind == "SAVEPOINT") return Savepoint{node.text("savepoint_name")};
    if (kind == "RELEASE") return Release{node.text("savepoint_name")};
    if (kind == "ROLLBACK_TO") return RollbackTo{node.text("savepoint_name")};
    if (kind != "BEGIN" && kind != "START") refuse_unsupported("two-phase commit");
    Begin begin;
    for (const Node& option : node.list("options")) {
        if (!option.accept("defname", "transaction_isolation"))
            refuse_unsupported("a transaction mode other than ISOLATION LEVEL");
        begin.isolation = read_isolation(option.child("arg"));
        option.ignore_the_rest();
    }
    return begin;
}

LockTables read_lock(const Node& node) {
    LockTables lock{{}, static_cast<LockMode>(node.number("mode")), node.flag("nowait")};
    std::ranges::transform(node.list("relations"), std::back_inserter(lock.targets),
                           read_range_var);
    return lock;
}

DropTable read_drop(const Node& node) {
    if (!node.accept("removeType", "OBJECT_TABLE"))
        refuse_unsupported("a DROP of anything but tables");
    node.text("behavior"); // Partitions always go, and a foreign key must go with its table.
    DropTable drop{{}, node.flag("missing_ok")};
    for (const Node& object : node.list("objects")) {
        const std::vector<Node> parts = object.list("items");
        if (parts.size() > 1) refuse_schema();
        drop.names.push_back(last_name(parts));
    }
    return drop;
}

Datum read_constant(const Node& node) {
    const Value value = read_literal(node);
    if (value.type == Type::boolean) refuse_unsupported("a boolean in a partition's bound");
    if (value.is_null) return {Datum::Kind::null, 0, {}};
    return {value.type == Type::text ? Datum::Kind::string : Datum::Kind::number, value.number,
            value.text};
}

std::vector<Datum> read_range_end(const std::vector<Node>& nodes) {
    std::vector<Datum> data;
    for (const Node& node : nodes) {
        const std::vector<Node> parts = node.list("fields");
        const std::string word = parts.size() == 1 ? last_name(parts) : "";
        data.push_back(word == "minvalue"   ? Datum{Datum::Kind::minvalue, 0, {}}
                       : word == "maxvalue" ? Datum{Datum::Kind::maxvalue, 0, {}}
                                            : read_constant(node));
    }
    return data;
}

Bound read_bound(const Node& node) {
    if (node.flag("is_default")) return {};
    if (node.accept("strategy", "l")) {
        Bound bound{Strategy::list, {}, {}};
        std::ranges::transform(node.list("listdatums"), std::back_inserter(bound.values),
                               read_constant);
        return bound;
    }
    if (node.accept("strategy", "r"))
        return {Strategy::range, read_range_end(node.list("lowerdatums")),
                read_range_end(node.list("upperdatums"))};
    node.accept("strategy", "h");
    Bound bound{Strategy::hash, {}, {}, node.number("modulus"), node.number("remainder")};
    if (bound.remainder >= bound.modulus)
        throw InputError("the remainder must be less than the modulus");
    return bound;
}

Ordering ordering_of(const Node& type) {
    const std::string name = last_name(type.list("names"));
    const auto is_among = [&](std::initializer_list<std::string_view> names) {
        return !type.has("arrayBounds") && std::ranges::count(names, name) != 0;
    };
    if (is_among({"int2", "int4", "int8", "smallserial", "serial", "bigserial", "numeric"}))
        return Ordering::integer;
    if (is_among({"text", "varchar", "bpchar"})) return Ordering::text;
    if (is_among({"date", "timestamp", "timestamptz"})) return Ordering::time;
    return Ordering::as_written;
}

// What is checked of any table's constraints, even if it can have no rows.
struct Constraints {
    bool refers = false;
    int primary_keys = 0;
    std::vector<std::string> key_columns;
};

// Columns and constraints have no bearing on table locks, unless they name another table.
void read_table_element(const Node& node, CreateTable& create, Constraints& constraints) {
    if (node.type() == "TableLikeClause") refuse_unsupported("LIKE");
    constraints.refers |= node.accept("contype", "CONSTR_FOREIGN");
    if (node.accept("contype", "CONSTR_PRIMARY") && ++constraints.primary_keys > 1)
        throw InputError("give one primary key");
    for (const char* const field : {"keys", "including"})
        for (const Node& column : node.list(field))
            constraints.key_columns.push_back(column.text("sval"));
    if (node.type() == "ColumnDef") {
        const std::string name = node.text("colname");
        const Node type = node.child("typeName");
        if (sql::is_among(name, {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}) ||
            !create.columns.emplace(name, ordering_of(type)).second)
            throw InputError(
                fmt::format("the name {} is taken; give the column another", in_quotes(name)));
        type.ignore_the_rest();
        for (const Node& constraint : node.list("constraints"))
            read_table_element(constraint, create, constraints);
    }
    node.ignore_the_rest();
}

void read_partition_key(const Node& node, CreateTable& create) {
    std::string strategy = lower_case(node.text("strategy"));
    if (strategy.starts_with("partition_strategy_")) strategy.erase(0, strategy.rfind('_') + 1);
    if (strategy == "list") create.partition_by = Strategy::list;
    if (strategy == "range") create.partition_by = Strategy::range;
    if (strategy == "hash") create.partition_by = Strategy::hash;
    if (create.partition_by == Strategy::none) throw InputError("partition by LIST, RANGE or HASH");
    for (const Node& part : node.list("partParams")) {
        create.key.push_back(part.text("name"));
        part.ignore_the_rest();
    }
}

// A table that is only locked may have any columns. So the statement is read a second time for its
// rows, and what is not supported there matters only if it gets some, or has a foreign key.
CreateTable read_create(const Node& node, const std::string& statement) {
    CreateTable create;
    Constraints constraints;
    create.name = read_range_var(node.child("relation")).name;
    create.if_not_exists = node.flag("if_not_exists");
    node.accept("oncommit", "ONCOMMIT_NOOP");
    if (node.has("partbound")) {
        create.parent = read_range_var(node.list("inhRelations").front()).name;
        create.bound = read_bound(node.child("partbound"));
    } else {
        for (const Node& element : node.list("tableElts"))
            read_table_element(element, create, constraints);
        for (const std::string& column : constraints.key_columns)
            if (!create.columns.contains(column))
                throw InputError(
                    fmt::format("there is no column {} for the key", in_quotes(column)));
    }
    if (node.has("partspec")) read_partition_key(node.child("partspec"), create);
    try {
        create.rows = read_row_definition(statement);
    } catch (const InputError& error) {
        if (constraints.refers) throw;
        create.rows.obstacle = error.what();
    }
    return create;
}

Duration read_timeout(const std::vector<Node>& values, double least) {
    const Node& value = values.front();
    const std::string given = value.has("ival")   ? std::to_string(value.integer())
                              : value.has("fval") ? value.child("fval").text("fval")
                                                  : value.child("sval").text("sval");
    const std::string_view text = trimmed(given);
    // The server would read a leading zero as octal.
    const bool is_octal = text.size() > 1 && text[0] == '0' && is_digit(text[1]);
    const std::optional<double> time = milliseconds_in(text);
    if (values.size() > 1 || is_octal || !time || !(*time >= least && *time <= max_timeout_ms))
        throw InputError(
            fmt::format("give one time from {} ms to 24 days, such as 100 or '10s'", least));
    return std::chrono::milliseconds(static_cast<std::int64_t>(*time));
}

SetTimeout read_set(const Node& node) {
    using enum SetTimeout::Which;
    if (node.accept("kind", "VAR_RESET_ALL")) return {all, {}, false};
    const std::string name = lower_case(node.text("name"));
    if (!sql::is_among(name, {"deadlock_timeout", "lock_timeout", "statement_timeout"}))
        refuse_unsupported(
            "a setting other than deadlock_timeout, lock_timeout and statement_timeout");
    SetTimeout set{statement, {}, node.flag("is_local")};
    if (name != "statement_timeout") set.which = name == "lock_timeout" ? lock : deadlock;
    if (node.accept("kind", "VAR_SET_VALUE"))
        set.value = read_timeout(node.list("args"), set.which == deadlock ? 1 : 0);
    else if (!node.accept("kind", "VAR_SET_DEFAULT") && !node.accept("kind", "VAR_RESET"))
        refuse_unsupported("FROM CURRENT");
    return set;
}

Command read_statement(const Node& node, const std::string& statement) {
    if (node.type() == "TransactionStmt") return read_transaction(node);
    if (node.type() == "LockStmt") return read_lock(node);
    if (node.type() == "CreateStmt") return read_create(node, statement);
    if (node.type() == "IndexStmt") return read_create_index(node);
    if (node.type() == "DropStmt") return read_drop(node);
    if (node.type() == "VariableSetStmt") return read_set(node);
    if (node.type() == "SelectStmt") return read_select(node);
    if (node.type() == "InsertStmt") return read_insert(node);
    if (node.type() == "UpdateStmt") return read_update(node);
    if (node.type() == "DeleteStmt") return read_delete(node);
    refuse_unsupported("this statement");
}

}

Query parse_sql(std::string_view text, std::string_view file, std::size_t line) {
    Query query;
    for (const sql::Statement& statement : sql::split(text, file, line)) {
        const std::string place =
            fmt::format("{}:{}: {}", file, statement.line, in_quotes(statement.text));
        try {
            ParseTree tree(statement.text);
            query.push_back({read_statement(tree.root(), statement.text), place});
            tree.finish();
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", place, error.what()));
        }
    }
    return query;
}

}
