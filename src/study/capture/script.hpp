// What a capture runs: a pgbench script, or one statement from pg_stat_statements.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/study/capture.hpp"

namespace pgcontend::capture {

// A variable in a statement's text.
struct Placeholder {
    std::size_t offset;
    std::string name;    // Its spelling is one byte longer, for the colon or the dollar.
    bool quoted = false; // pgbench replaces those in strings too, in simple mode.
};

struct Command {
    enum class Kind : std::uint8_t { set, sleep, begin, end, sql };

    Kind kind = Kind::sql;
    std::string place;  // "FILE:LINE".
    std::string text{}; // The SQL, or the expression.
    std::string word{}; // The first of the SQL in lower case, the variable to set, or a time unit.
    std::vector<Placeholder> placeholders{};
    std::optional<std::string> gset_prefix{};

    bool can_be_planned() const;
    bool is_plainly_a_write() const;
    // Whether the text has `part`, which is in lower case, in any case.
    bool mentions(std::string_view part) const;
};

// A part of what pg_stat_statements has counted.
struct Traffic {
    std::size_t statements = 0;
    double calls = 0;
    double ms = 0;

    Traffic& operator+=(const Traffic& other) {
        statements += other.statements;
        calls += other.calls;
        ms += other.ms;
        return *this;
    }
};

struct Script {
    std::string name;
    double weight = 1;
    std::vector<Command> commands;

    // Only from pg_stat_statements, whose variables are called 1, 2 and so on.
    bool imported = false;
    std::vector<Variables> samples;
    Duration mean_execution{};
    Traffic traffic;
    bool is_always_planned = false; // Known never to reuse a plan.
};

// These throw InputError.
Script read_script(const std::string& path_and_weight);
std::string without_weight(const std::string& path_and_weight);

}
