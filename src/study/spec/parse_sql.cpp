#include "bounds.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/study/spec/sql.hpp"
#include "tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace pgcontend::spec {
namespace {

constexpr std::size_t max_name_bytes = 63;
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

class SqlParser : private Tokens {
public:
    SqlParser(std::string_view text, std::string_view file, std::size_t line)
        : Tokens(Language::sql, text, file, line) {}

    Query query() {
        Query statements;
        while (!at(Token::Kind::end)) {
            if (accept(";")) continue;
            statements.push_back(statement());
            if (!at(Token::Kind::end) && !at(";"))
                refuse_next("the end of the statement (docs/spec.md lists the supported clauses)");
        }
        return statements;
    }

private:
    Statement statement() {
        if (accept("LOCK")) return lock();
        if (accept("CREATE")) return create();
        if (accept("DROP")) return drop();
        if (accept("SET")) return set();
        if (accept("RESET"))
            return SetTimeout{accept("ALL") ? SetTimeout::Which::all : timeout_name(), {}, false};
        if (accept("SAVEPOINT")) return Savepoint{name()};
        if (accept("RELEASE")) return Release{savepoint_name()};
        if (accept("START")) {
            expect("TRANSACTION");
            return begin();
        }
        if (accept_transaction_verb("BEGIN")) return begin();
        if (accept_transaction_verb("COMMIT") || accept_transaction_verb("END")) return Commit{};
        if (accept_transaction_verb("ABORT")) return Rollback{};
        if (accept_transaction_verb("ROLLBACK")) {
            if (accept("TO")) return RollbackTo{savepoint_name()};
            return Rollback{};
        }
        refuse_next("a supported statement: CREATE TABLE, DROP TABLE, BEGIN, COMMIT, ROLLBACK, "
                    "SAVEPOINT, RELEASE, LOCK, SET or RESET");
    }

    bool accept_transaction_verb(std::string_view verb) {
        if (!accept(verb)) return false;
        if (!accept("WORK")) accept("TRANSACTION");
        return true;
    }

    // No isolation level changes which table locks are taken.
    Begin begin() {
        if (!accept("ISOLATION")) return {};
        expect("LEVEL");
        if (accept("REPEATABLE")) {
            expect("READ");
        } else if (!accept("SERIALIZABLE")) {
            expect("READ");
            if (!accept("UNCOMMITTED")) expect("COMMITTED");
        }
        return {};
    }

    std::string name() {
        const bool is_reserved = at("IN") || at("TABLE") || at("ONLY") || at("TO");
        if (!(at(Token::Kind::word) || at(Token::Kind::quoted)) || peek().text.empty() ||
            is_reserved)
            refuse_next("a name");
        if (peek().text.size() > max_name_bytes)
            refuse_next(fmt::format("a name of at most {} bytes", max_name_bytes));
        const Token token = take();
        if (at(".")) refuse(token.line, "schemas are not supported; give the table's name alone");
        return token.kind == Token::Kind::word ? lower_case(token.text) : token.text;
    }

    std::string savepoint_name() {
        if (accept("SAVEPOINT") && (at(";") || at(Token::Kind::end))) return "savepoint";
        return name();
    }

    LockTables lock() {
        LockTables lock;
        accept("TABLE");
        do {
            const bool only = accept("ONLY");
            const bool bracketed = only && accept("(");
            lock.targets.push_back({name(), only});
            if (bracketed) expect(")");
            if (!only) accept("*");
        } while (accept(","));
        if (accept("IN")) {
            lock.mode = mode();
            expect("MODE");
        }
        lock.nowait = accept("NOWAIT");
        return lock;
    }

    LockMode mode() {
        using enum LockMode;
        const auto ending_exclusive = [this](LockMode mode) {
            expect("EXCLUSIVE");
            return mode;
        };
        if (accept("ACCESS"))
            return accept("SHARE") ? access_share : ending_exclusive(access_exclusive);
        if (accept("ROW")) return accept("SHARE") ? row_share : ending_exclusive(row_exclusive);
        if (accept("EXCLUSIVE")) return exclusive;
        if (!accept("SHARE")) refuse_next("a lock mode, such as ROW EXCLUSIVE");
        if (accept("UPDATE")) return ending_exclusive(share_update_exclusive);
        return accept("ROW") ? ending_exclusive(share_row_exclusive) : share;
    }

    DropTable drop() {
        DropTable drop;
        expect("TABLE");
        drop.if_exists = accept("IF");
        if (drop.if_exists) expect("EXISTS");
        do
            drop.names.push_back(name());
        while (accept(","));
        if (!accept("CASCADE")) accept("RESTRICT");
        return drop;
    }

    CreateTable create() {
        CreateTable create;
        expect("TABLE");
        create.if_not_exists = accept("IF");
        if (create.if_not_exists) {
            expect("NOT");
            expect("EXISTS");
        }
        create.name = name();
        if (accept("PARTITION")) {
            expect("OF");
            create.parent = name();
            if (!accept("DEFAULT")) create.bound = bound();
        } else {
            for (const std::vector<std::string>& column : bracketed_list())
                if (column.size() > 1) create.columns[column[0]] = ordering_of(column[1]);
        }
        if (accept("PARTITION")) {
            expect("BY");
            create.partition_by = accept("LIST")    ? Strategy::list
                                  : accept("RANGE") ? Strategy::range
                                  : accept("HASH")  ? Strategy::hash
                                                    : Strategy::none;
            if (create.partition_by == Strategy::none) refuse_next("LIST, RANGE or HASH");
            for (const std::vector<std::string>& part : bracketed_list())
                create.key.push_back(part.empty() ? "" : part[0]);
        }
        return create;
    }

    // The words of each item. Columns have no bearing on locks, unless they name another table.
    std::vector<std::vector<std::string>> bracketed_list() {
        std::vector<std::vector<std::string>> items(1);
        expect("(");
        for (std::size_t depth = 1; depth > 0; take()) {
            if (at(Token::Kind::end) || at(";")) refuse_next("\")\"");
            if (at("REFERENCES") || at("LIKE"))
                refuse_next("plain columns, since LIKE and REFERENCES are not supported");
            if (at("(")) ++depth;
            if (at(")")) --depth;
            if (depth == 1 && at(","))
                items.emplace_back();
            else
                items.back().push_back(at(Token::Kind::word) ? lower_case(peek().text)
                                                             : peek().text);
        }
        return items;
    }

    Bound bound() {
        Bound bound;
        expect("FOR");
        expect("VALUES");
        if (accept("IN")) {
            bound.strategy = Strategy::list;
            bound.values = data();
        } else if (accept("FROM")) {
            bound.strategy = Strategy::range;
            bound.values = data();
            expect("TO");
            bound.upper = data();
        } else {
            bound.strategy = Strategy::hash;
            const std::size_t line = peek().line;
            for (const std::string_view word : {"WITH", "(", "MODULUS"})
                expect(word);
            bound.modulus = take_integer();
            expect(",");
            expect("REMAINDER");
            bound.remainder = take_integer();
            expect(")");
            if (bound.remainder >= bound.modulus)
                refuse(line, "the remainder must be less than the modulus");
        }
        return bound;
    }

    std::vector<Datum> data() {
        std::vector<Datum> data;
        expect("(");
        do
            data.push_back(datum());
        while (accept(","));
        expect(")");
        return data;
    }

    Datum datum() {
        using enum Datum::Kind;
        if (accept("MINVALUE")) return {minvalue, 0, {}};
        if (accept("MAXVALUE")) return {maxvalue, 0, {}};
        if (accept("NULL")) return {null, 0, {}};
        if (at(Token::Kind::string)) return {string, 0, take().text};
        return {number, accept("-") ? -take_integer() : take_integer(), {}};
    }

    SetTimeout::Which timeout_name() {
        if (accept("deadlock_timeout")) return SetTimeout::Which::deadlock;
        if (accept("lock_timeout")) return SetTimeout::Which::lock;
        refuse_next("deadlock_timeout or lock_timeout, the only supported settings");
    }

    SetTimeout set() {
        SetTimeout set;
        set.local = accept("LOCAL");
        if (!set.local) accept("SESSION");
        set.which = timeout_name();
        if (!accept("TO")) expect("=");
        if (accept("DEFAULT")) return set;

        const std::string_view text = trimmed(peek().text);
        const double least = set.which == SetTimeout::Which::deadlock ? 1 : 0;
        // The server would read a leading zero as octal.
        const bool is_octal = text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
        const std::optional<double> value = milliseconds_in(text);
        if (is_octal || !value || !(*value >= least && *value <= max_timeout_ms))
            refuse_next(fmt::format("a time from {} ms to 24 days, such as 100 or '10s'", least));
        take();
        set.value = std::chrono::milliseconds(static_cast<std::int64_t>(*value));
        return set;
    }
};

}

Query parse_sql(std::string_view text, std::string_view file, std::size_t line) {
    return SqlParser(text, file, line).query();
}

}
