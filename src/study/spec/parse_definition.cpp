// Columns, keys and indexes.
#include "parse_rows.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace pgcontend::spec {
namespace {

using Names = std::vector<std::string>;

Names read_names(const std::vector<ParseTree::Node>& nodes, const char* field = "sval") {
    Names names;
    for (const ParseTree::Node& node : nodes)
        names.push_back(node.text(field));
    return names;
}

// ChooseRelationName, where no other has the name and it need not be cut short.
std::string name_or_default(std::string given, const std::string& table, Names columns,
                            const Names& included, std::string_view label) {
    columns.insert(columns.end(), included.begin(), included.end());
    if (std::set(columns.begin(), columns.end()).size() != columns.size())
        refuse_unsupported("a column twice in a key or an index");
    if (!given.empty()) return given;
    if (label == "pkey") return table + "_pkey";
    return fmt::format("{}_{}_{}", table, fmt::join(columns, "_"), label);
}

Names read_index_columns(const std::vector<ParseTree::Node>& parts) {
    for (const ParseTree::Node& part : parts) {
        part.accept("ordering", "SORTBY_DEFAULT");
        part.accept("nulls_ordering", "SORTBY_NULLS_DEFAULT");
    }
    return read_names(parts, "name");
}

void read_type(const ParseTree::Node& node, Column& column) {
    static const std::map<std::string_view, Type> types{
        {"bool", Type::boolean},    {"int2", Type::smallint},  {"int4", Type::integer},
        {"int8", Type::bigint},     {"serial", Type::integer}, {"bigserial", Type::bigint},
        {"numeric", Type::numeric}, {"text", Type::text},      {"varchar", Type::text},
        {"bpchar", Type::text},     {"date", Type::time},      {"timestamp", Type::time}};
    const std::string name = last_name(node.list("names"));
    if (!types.contains(name)) refuse_unsupported("the type " + in_quotes(name));
    column.type = types.at(name);
    column.is_serial = column.not_null = name.ends_with("serial");
    node.number("typemod");
    for (const ParseTree::Node& modifier : node.list("typmods")) {
        const std::int64_t length = read_literal(modifier).number;
        if (!name.ends_with("char") || length < 1)
            refuse_unsupported("this modifier of the type " + in_quotes(name));
        column.max_length = static_cast<std::size_t>(length);
        if (name == "bpchar") column.min_length = column.max_length;
    }
}

class DefinitionReader {
public:
    explicit DefinitionReader(std::string table) : table_(std::move(table)) {}

    RowDefinition read(const std::vector<ParseTree::Node>& elements) && {
        for (const ParseTree::Node& element : elements) {
            if (element.type() == "ColumnDef")
                read_column(element);
            else
                read_key(element, {});
        }
        std::stable_partition(rows_.indexes.begin(), rows_.indexes.end(),
                              [](const IndexDefinition& index) { return index.is_primary; });
        return std::move(rows_);
    }

private:
    void read_column(const ParseTree::Node& node) {
        Column column{node.text("colname")};
        node.flag("is_local");
        read_type(node.child("typeName"), column);
        bool has_default = column.is_serial;
        for (const ParseTree::Node& constraint : node.list("constraints")) {
            if (constraint.accept("contype", "CONSTR_NOTNULL")) {
                column.not_null = true;
            } else if (!has_default && constraint.accept("contype", "CONSTR_DEFAULT")) {
                column.default_value = read_expression(constraint.child("raw_expr"), {});
                has_default = true;
            } else {
                read_key(constraint, {column.name});
            }
        }
        rows_.columns.push_back(std::move(column));
    }

    // `columns` is empty for a table's constraint, which lists its own.
    void read_key(const ParseTree::Node& node, Names columns) {
        const std::string kind = node.text("contype");
        const bool is_foreign = kind == "CONSTR_FOREIGN";
        const bool is_primary = kind == "CONSTR_PRIMARY";
        if (!is_foreign && !is_primary && kind != "CONSTR_UNIQUE")
            refuse_unsupported("the constraint that PostgreSQL's parser calls " + kind);
        if (columns.empty()) columns = read_names(node.list(is_foreign ? "fk_attrs" : "keys"));
        const Names included = read_names(node.list("including"));
        std::string name = name_or_default(node.text("conname"), table_, columns, included,
                                           is_primary   ? "pkey"
                                           : is_foreign ? "fkey"
                                                        : "key");
        if (is_foreign) return read_reference(node, std::move(name), columns);
        // The server would merge them.
        if (std::ranges::count(rows_.indexes, columns, &IndexDefinition::columns) != 0)
            refuse_unsupported("a second key on the same columns");
        rows_.indexes.push_back({std::move(name), std::move(columns), true, is_primary, included});
    }

    void read_reference(const ParseTree::Node& node, std::string name, const Names& columns) {
        const Names targets = read_names(node.list("pk_attrs"));
        if (columns.size() != 1 || targets.size() > 1)
            refuse_unsupported("a foreign key of several columns");
        if (!node.accept("fk_upd_action", "a") || !node.accept("fk_del_action", "a"))
            refuse_unsupported("a foreign key with an action other than NO ACTION");
        node.accept("fk_matchtype", "s");
        node.flag("initially_valid");
        rows_.references.push_back({std::move(name), columns.front(),
                                    read_range_var(node.child("pktable")).name,
                                    targets.empty() ? "" : targets.front()});
    }

    std::string table_;
    RowDefinition rows_;
};

}

RowDefinition read_row_definition(const std::string& statement) {
    ParseTree tree(statement);
    const ParseTree::Node& node = tree.root();
    if (node.has("partspec") || node.has("partbound")) refuse_unsupported("partitioning");
    RowDefinition rows =
        DefinitionReader(read_range_var(node.child("relation")).name).read(node.list("tableElts"));
    node.ignore_the_rest();
    tree.finish();
    return rows;
}

CreateIndex read_create_index(const ParseTree::Node& node) {
    const std::string table = read_range_var(node.child("relation")).name;
    node.accept("accessMethod", "btree");
    const Names columns = read_index_columns(node.list("indexParams"));
    const Names included = read_index_columns(node.list("indexIncludingParams"));
    return {table,
            {name_or_default(node.text("idxname"), table, columns, included, "idx"), columns,
             node.flag("unique"), false, included}};
}

}
