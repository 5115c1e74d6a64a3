// pgbench scripts: SQL with :variables, and backslash commands.
#pragma once

#include "pgcontend/sql/expression.hpp"
#include "pgcontend/sql/token.hpp"

#include <optional>

namespace pgcontend::sql {

// A variable in a statement's text.
struct Placeholder {
    std::size_t offset;
    std::string name;    // Its spelling is one byte longer, for the colon or the dollar.
    bool quoted = false; // pgbench replaces those in strings too, in simple mode.
};

struct Command {
    enum class Kind : std::uint8_t {
        sql, // Any statement but those that control transactions, which follow.
        begin,
        set_transaction,
        commit,
        rollback,
        savepoint,
        release,
        rollback_to,
        // Backslash commands.
        set,
        sleep,
        if_,
        elif,
        else_,
        endif,
        start_pipeline,
        sync_pipeline,
        end_pipeline,
    };

    // \gset or \aset.
    struct Store {
        std::string prefix;
        bool needs_one_row;
    };

    Kind kind = Kind::sql;
    std::string place{}; // "FILE:LINE".
    std::string text{};  // The SQL, without comments.
    std::string word{};  // The first of the SQL in lower case, the variable to set, or a time unit.
    std::string second_word{};
    std::vector<Placeholder> placeholders{};
    std::optional<Store> store{};
    bool is_joined = false; // To the next statement, by \;
    bool chains = false;    // AND CHAIN.

    Expression expression{};
    std::size_t next_branch = 0; // The \elif, \else or \endif that follows this branch.

    bool is_sql() const { return kind < Kind::set; }
    bool can_be_planned() const;
    bool is_plainly_a_write() const;
    // Whether the text has `part`, which is in lower case, in any case.
    bool mentions(std::string_view part) const;
};

// One statement, with no placeholders. `tokens` has no comments, and is not empty.
Command command_of(std::span<const Token> tokens, std::string place);

// The last command is a COMMIT with no text, for a script that leaves a transaction open. Throws an
// InputError that begins with "NAME:LINE".
std::vector<Command> parse_script(std::string_view text, const std::string& name);

struct Builtin {
    std::string_view name;
    std::string text;
};

// The script of pgbench's -b whose name begins with `prefix`. Throws InputError.
Builtin builtin_script(std::string_view prefix);

}
