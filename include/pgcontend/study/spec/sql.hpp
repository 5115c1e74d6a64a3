// The SQL that a spec may hold.
#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/config/units.hpp"
#include "pgcontend/study/spec/row_sql.hpp"

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace pgcontend::spec {

inline constexpr std::size_t max_name_bytes = 63;

enum class Strategy : std::uint8_t { none, list, range, hash };

// How a column's type orders the constants of a bound.
enum class Ordering : std::uint8_t { as_written, integer, text, time };

// A constant in a partition's bound. Strings are ordered by their bytes.
struct Datum {
    enum class Kind : std::uint8_t { minvalue, number, string, null, maxvalue };

    Kind kind = Kind::number;
    std::int64_t number = 0;
    std::string string;

    auto operator<=>(const Datum&) const = default;
};

struct Bound {
    Strategy strategy = Strategy::none; // None: DEFAULT.
    std::vector<Datum> values;          // Of IN, or of FROM.
    std::vector<Datum> upper;
    std::int64_t modulus = 1;
    std::int64_t remainder = 0;
};

struct CreateTable {
    std::string name;
    bool if_not_exists = false;
    std::map<std::string, Ordering> columns; // A partition has none of its own.
    Strategy partition_by = Strategy::none;
    std::vector<std::string> key; // Each part's column, or nothing for an expression.
    std::string parent;           // Empty unless it is a partition.
    Bound bound;
    RowDefinition rows;
};

struct DropTable {
    std::vector<std::string> names;
    bool if_exists = false;
};

struct LockTables {
    struct Target {
        std::string name;
        bool only = false;
    };

    std::vector<Target> targets;
    LockMode mode = LockMode::access_exclusive;
    bool nowait = false;
};

// SET and RESET.
struct SetTimeout {
    enum class Which : std::uint8_t { deadlock, lock, statement, all };

    Which which = Which::all;
    std::optional<Duration> value; // Empty: the default.
    bool local = false;
};

enum class Isolation : std::uint8_t {
    read_uncommitted,
    read_committed,
    repeatable_read,
    serializable
};

struct Begin {
    std::optional<Isolation> isolation;
};
struct Commit {};
struct Rollback {};
struct Savepoint {
    std::string name;
};
struct Release {
    std::string name;
};
struct RollbackTo {
    std::string name;
};

using Command =
    std::variant<Begin, Commit, Rollback, Savepoint, Release, RollbackTo, LockTables, SetTimeout,
                 CreateTable, CreateIndex, DropTable, Select, Insert, Update, Delete>;

struct Statement {
    Command command;
    std::string place; // How a refusal begins: the file, the line and the first words.
};
// What is sent to a backend in one message.
using Query = std::vector<Statement>;

// `text` begins on `line` of `file`. Throws InputError.
Query parse_sql(std::string_view text, std::string_view file, std::size_t line);

}
