// The statements of a spec that define, read and change rows.
#pragma once

#include "pgcontend/workload/row_mode.hpp"

#include <optional>
#include <string>
#include <vector>

namespace pgcontend::spec {

// The numbers are narrowest first, and a numeric holds only integers. A time can be assigned but
// not read, since how it prints depends on the server's settings.
enum class Type : std::uint8_t { unknown, boolean, smallint, integer, bigint, numeric, text, time };

struct Value {
    Type type = Type::unknown;
    bool is_null = true;
    std::int64_t number = 0; // A boolean's too.
    std::string text{};

    bool operator==(const Value&) const = default;
};

struct Expression {
    enum class Kind : std::uint8_t { constant, column, operation, default_value };

    Kind kind = Kind::default_value;
    Value constant{};
    std::string name{}; // Of the column, or of the operator or function.
    std::vector<Expression> arguments{};
};

struct Column {
    std::string name;
    Type type = Type::unknown;
    std::size_t min_length = 0; // A char(n) must be filled, so that nothing is padded.
    std::size_t max_length = std::string::npos;
    bool not_null = false;
    bool is_serial = false;
    Expression default_value{Expression::Kind::constant};
};

struct IndexDefinition {
    std::string name;
    std::vector<std::string> columns;
    bool is_unique = true;
    bool is_primary = false;
    std::vector<std::string> included{}; // INCLUDE's columns, which are no part of the key.
};

struct Reference {
    std::string name;
    std::string column;
    std::string parent;
    std::string parent_column; // Empty: the primary key.
};

// What CREATE TABLE says of the table's rows.
struct RowDefinition {
    std::vector<Column> columns;
    std::vector<IndexDefinition> indexes; // In the order in which the server creates them.
    std::vector<Reference> references;
    std::string obstacle; // Unless empty, why the table can be locked but can have no rows.
};

struct CreateIndex {
    std::string table;
    IndexDefinition index;
};

struct AdvisoryCall {
    enum class Action : std::uint8_t { lock, try_lock, unlock, unlock_all };

    Action action = Action::lock;
    bool is_shared = false;
    bool is_for_transaction = false;
    std::vector<Expression> key{};
};

// The rows that a statement goes through.
struct Scan {
    struct SortKey {
        std::string column;
        bool descends = false;
    };

    std::string table;
    std::vector<Expression> conditions{};
    // From `WHERE pg_advisory_lock(1) IS NOT NULL`, which holds a statement up after its snapshot.
    std::optional<AdvisoryCall> gate{};
    std::vector<SortKey> order{};
    std::optional<std::int64_t> limit{};
};

struct Select {
    struct Target {
        std::string name; // Empty: *.
        Expression value{};
        std::optional<AdvisoryCall> call{}; // In place of `value`.
    };

    std::vector<Target> targets;
    std::optional<Scan> from;
    std::optional<RowMode> mode;
    WaitPolicy wait = WaitPolicy::block;
};

struct Insert {
    std::string table;
    std::vector<std::string> columns; // Empty: the table's first.
    std::vector<std::vector<Expression>> rows;
};

struct Update {
    Scan scan;
    std::vector<std::string> columns;
    std::vector<Expression> values;
};

struct Delete {
    Scan scan;
};

}
