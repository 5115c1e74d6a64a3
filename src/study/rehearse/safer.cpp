#include "safer.hpp"

#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgcontend::rehearse {
namespace {

using server::TracedStatement;
using sql::Token;
using sql::Words;

constexpr std::uint64_t rows_per_batch = 1000;
constexpr std::size_t max_concurrent_partitions = 256;

struct Piece {
    std::string text;
    bool stops_traffic = true; // While it waits for its lock, so it needs a timeout.
    bool is_gexec = false;
};
using Pieces = std::vector<Piece>;

std::string name_in_sql(const std::string& name) {
    const Words words(name);
    const bool is_plain = words.tokens().size() == 1 &&
                          words.tokens()[0].kind == Token::Kind::word &&
                          !words.tokens()[0].is_keyword && words.tokens()[0].name() == name;
    return is_plain ? name : sql::quote_identifier(name);
}

// A dollar quote that `text` does not hold.
std::string dollar_quoted(const std::string& text) {
    std::string tag = "$$";
    while ((text + '$').find(tag) != text.npos)
        tag.insert(1, "q");
    return tag + text + tag;
}

// The forms of one statement. Each is empty if it does not apply.
class Forms {
public:
    Forms(const TracedStatement& statement, const server::Trace& trace)
        : statement_(statement), trace_(trace), words_(statement.command.text) {}

    Pieces safest() const {
        const bool touches_production = std::ranges::any_of(statement_.actions,
                                                            [&](const server::TracedStep& action) {
                                                                return is_old(action.relation);
                                                            }) ||
                                        std::ranges::any_of(statement_.work, [&](const auto& work) {
                                            return is_old(work.table);
                                        });
        if (!touches_production || sql::concurrently(words_) != sql::Concurrently::no) return {};
        if (words_.begins({"create", "index"}) || words_.begins({"create", "unique", "index"}))
            return create_index();
        if (words_.begins({"drop", "index"}) || words_.begins({"reindex", "index"}) ||
            words_.begins({"reindex", "table"}))
            return {{words_.text(0, 2) + " CONCURRENTLY " + words_.text(2), false}};
        if (words_.begins({"alter", "table"})) return alter_table();
        return words_.begins_with_any({"update", "delete"}) ? batches() : Pieces{};
    }

private:
    bool is_old(Oid oid) const { return oid != 0 && oid < trace_.first_new_oid; }

    std::size_t after_name(std::size_t at) const {
        while (words_.has_at(at + 1, {"."}))
            at += 2;
        return at + 1;
    }

    // The first position outside parentheses that holds one of these, or else the end.
    std::size_t find_outside(std::size_t from,
                             std::initializer_list<std::string_view> spellings) const {
        const std::vector<Token>& tokens = words_.tokens();
        for (int depth = 0; from < tokens.size(); ++from) {
            if (depth == 0 && tokens[from].is_among(spellings)) break;
            depth += tokens[from].is_among({"(", "["}) - tokens[from].is_among({")", "]"});
        }
        return from;
    }
    std::size_t end() const { return words_.tokens().size(); }

    // A partitioned table's index cannot be built concurrently, but it adopts its partitions'.
    Pieces create_index() const {
        const std::size_t index = words_.find({"index"}) + 1;
        if (statement_.work.empty()) return {};
        const Relation& first = trace_.schema.relation(statement_.work.front().table);
        const std::size_t on = words_.find({"on"});
        const std::size_t rest = after_name(on + (words_.has_at(on + 1, {"only"}) ? 2 : 1));
        if (words_.tokens().at(rest - 1).name() == first.relname || first.parent == 0)
            return {{words_.text(0, index) + " CONCURRENTLY " + words_.text(index), false}};
        if (statement_.work.size() > max_concurrent_partitions) return {};
        return {
            {fmt::format("SELECT '{} CONCURRENTLY ON ' || relid || {}\n"
                         "FROM pg_partition_tree({}) WHERE isleaf",
                         words_.has({"create", "unique"}) ? "CREATE UNIQUE INDEX" : "CREATE INDEX",
                         dollar_quoted(' ' + words_.text(rest)),
                         dollar_quoted(words_.text(on + 1, rest))),
             false, true},
            {statement_.command.text}};
    }

    Pieces alter_table() const {
        std::size_t name = words_.has_at(2, {"if", "exists"}) ? 4 : 2;
        name += words_.has_at(name, {"only"}) ? 1 : 0;
        const std::size_t action = after_name(name);
        if (find_outside(action, {","}) != end()) return {};
        const std::string& whole = statement_.command.text;
        const std::string alter = words_.text(0, action);
        if (words_.has_at(action, {"detach", "partition"}) && !words_.has({"finalize"}))
            return {{whole + " CONCURRENTLY", false}};
        if (statement_.work.empty()) return {};
        if (words_.has_at(action, {"validate", "constraint"})) return {{whole, false}};
        if (words_.has_at(action, {"alter"}) && words_.has_at(end() - 3, {"set", "not", "null"}))
            return set_not_null(alter, words_.tokens()[end() - 4]);

        if (!words_.has_at(action, {"add"})) return {};
        if (statement_.work.front().is_rewritten) return add_column(name, action);
        const bool is_named = words_.has_at(action + 1, {"constraint"});
        const std::size_t kind = action + (is_named ? 3 : 1);
        const std::string constraint = is_named ? words_.text(action + 2, action + 3)
                                                : name_in_sql(statement_.newest_constraint);
        if (words_.has_at(kind, {"check"}) || words_.has_at(kind, {"foreign", "key"}))
            return {{whole + " NOT VALID"},
                    {fmt::format("{} VALIDATE CONSTRAINT {}", alter, constraint), false}};
        const std::size_t columns = words_.has_at(kind, {"unique", "("})           ? kind + 1
                                    : words_.has_at(kind, {"primary", "key", "("}) ? kind + 2
                                                                                   : end();
        if (columns == end() || words_.find({")"}) != end() - 1) return {};
        return {{fmt::format("CREATE UNIQUE INDEX CONCURRENTLY {} ON {} {}", constraint,
                             words_.text(name, action), words_.text(columns)),
                 false},
                {fmt::format("{} ADD CONSTRAINT {} {} USING INDEX {}", alter, constraint,
                             words_.text(kind, columns), constraint)}};
    }

    // A valid CHECK spares SET NOT NULL its scan.
    static Pieces set_not_null(const std::string& alter, const Token& column) {
        const std::string check = name_in_sql(column.name().substr(0, 40) + "_is_not_null");
        return {{fmt::format("{} ADD CONSTRAINT {} CHECK ({} IS NOT NULL) NOT VALID", alter, check,
                             column.text)},
                {fmt::format("{} VALIDATE CONSTRAINT {}", alter, check), false},
                {fmt::format("{} ALTER {} SET NOT NULL", alter, column.text)},
                {fmt::format("{} DROP CONSTRAINT {}", alter, check)}};
    }

    // A volatile default rewrites the table, unless it is set apart and the old rows are updated.
    // That would fire triggers which the rewrite does not.
    Pieces add_column(std::size_t name, std::size_t action) const {
        const std::size_t at = action + (words_.has_at(action + 1, {"column"}) ? 2 : 1);
        const std::size_t value = find_outside(at, {"default"});
        const std::size_t not_null = words_.find({"not", "null"});
        if (value == end() || statement_.integer_key.empty() ||
            std::ranges::any_of(statement_.work, &server::TableWork::triggers) ||
            find_outside(at, {"if", "constraint", "check", "unique", "primary", "references",
                              "generated", "collate"}) != end() ||
            (not_null != end() && not_null + 2 != value && not_null + 2 != end()))
            return {};
        const std::string alter = words_.text(0, action), table = words_.text(name, action);
        const Token& column = words_.tokens()[at];
        Pieces pieces{
            {fmt::format("{}, ALTER {} SET {}", words_.text(0, std::min(value, not_null)),
                         column.text, words_.text(value, not_null > value ? not_null : end()))},
            in_batches(table, fmt::format("UPDATE {} SET {} = DEFAULT", table, column.text),
                       fmt::format("{} IS NULL", column.text))};
        if (not_null != end())
            std::ranges::move(set_not_null(alter, column), std::back_inserter(pieces));
        return pieces;
    }

    // Ranges of an integer key meet each row once, whatever the statement does to it. That holds
    // only if it leaves the key alone, and reads no other row.
    Pieces batches() const {
        const bool deletes = words_.begins({"delete"});
        const std::size_t name = deletes ? 2 : 1;
        const std::size_t set = after_name(name);
        const std::size_t where = find_outside(set, {"where"});
        const std::string& key = statement_.integer_key;
        const auto sets_key = [&](const Token& token) {
            const auto at = static_cast<std::size_t>(&token - words_.tokens().data());
            return at > set && at < where && token.name() == key &&
                   (&token - 1)->is_among({"set", ",", "("}) &&
                   (words_.has_at(at + 1, {"="}) || words_.has({")", "="}));
        };
        if (key.empty() || statement_.most_rows ||
            (deletes ? set != where : !words_.has_at(set, {"set"})) ||
            find_outside(set, {"from", "returning"}) != end() || words_.has({"select"}) ||
            std::ranges::any_of(words_.tokens(), sets_key))
            return {};
        return {in_batches(words_.text(name, set), words_.text(0, where), words_.text(where + 1))};
    }

    Piece in_batches(const std::string& table, const std::string& write,
                     const std::string& condition) const {
        const std::string body = fmt::format(
            "\nDECLARE batch_start bigint;\n"
            "BEGIN\n"
            "    SELECT coalesce(min({0}), 0) INTO batch_start FROM {1};\n"
            "    WHILE batch_start IS NOT NULL LOOP\n"
            "        {2}\n"
            "        WHERE {3}{0} BETWEEN batch_start AND batch_start + {4};\n"
            "        COMMIT;\n"
            "        SELECT min({0}) INTO batch_start FROM {1} WHERE {0} > batch_start + {4};\n"
            "    END LOOP;\n"
            "END ",
            name_in_sql(statement_.integer_key), table, write,
            condition.empty() ? "" : '(' + condition + ") AND ", rows_per_batch - 1);
        return {"DO " + dollar_quoted(body), false};
    }

    const TracedStatement& statement_;
    const server::Trace& trace_;
    Words words_;
};

class Rewriter {
public:
    Rewriter(const std::vector<sql::PsqlCommand>& commands, const server::Trace& trace,
             const Estimates& estimates, Duration lock_timeout, const std::set<std::size_t>& kept)
        : commands_(commands), trace_(trace), estimates_(estimates), lock_timeout_(lock_timeout),
          kept_(kept) {}

    Rewrite run() {
        const std::vector<TracedStatement>& statements = trace_.statements;
        for (std::size_t first = 0, end = 0; first < statements.size(); first = end) {
            while (end + 1 < statements.size() && !statements[end].ends_transaction)
                ++end;
            ++end;
            add_transaction(std::span(statements).subspan(first, end - first));
        }
        if (!result_.commands.empty()) result_.commands.back().ends_session = true;
        return std::move(result_);
    }

private:
    // It relies on what lasts only as long as the transaction.
    static bool must_stay_whole(const TracedStatement& statement) {
        const Words words(statement.command.text);
        return words.begins_with_any({"lock", "savepoint", "rollback", "abort", "declare"}) ||
               words.has({"on", "commit"}) || words.has({"and", "chain"}) ||
               words.has({"isolation", "level"}) || words.has({"pg_advisory_xact_lock"}) ||
               (words.begins({"alter"}) && words.has({"disable"})) ||
               words.begins({"set", "constraints"}) ||
               (words.begins({"set", "local"}) && !words.has({"lock_timeout"}));
    }

    // Between its steps, the traffic could write what a later one drops, or break a rule that one
    // drops and a later one restores.
    static bool swaps_data(std::span<const TracedStatement> statements) {
        bool has_copied = false, has_dropped_key = false, has_dropped_rule = false;
        for (const TracedStatement& statement : statements) {
            const Words words(statement.command.text);
            const bool drops_key =
                words.has({"drop", "index"}) || words.has({"drop", "constraint"});
            const bool drops_data =
                words.has({"rename"}) || words.begins({"truncate"}) ||
                (words.has({"drop"}) && !drops_key && !words.has({"drop", "default"}) &&
                 !words.has({"drop", "not"}));
            const bool adds_rule = words.has({"references"}) || words.has({"check"}) ||
                                   words.has({"create", "trigger"});
            if ((has_copied && (drops_data || (has_dropped_rule && adds_rule))) ||
                (has_dropped_key && (words.has({"unique"}) || words.has({"primary", "key"}))))
                return true;
            has_dropped_key |= drops_key;
            has_dropped_rule |= drops_key || words.begins({"drop", "trigger"});
            has_copied |= std::ranges::any_of(statement.work, [](const server::TableWork& work) {
                return work.is_updated || work.is_filled;
            });
        }
        return false;
    }

    void add_transaction(std::span<const TracedStatement> statements) {
        const bool stays_whole =
            std::ranges::any_of(statements, must_stay_whole) || swaps_data(statements);
        const bool is_block = statements.size() > 1 ||
                              statements[0].command.framing != sql::PsqlCommand::Framing::alone;
        for (const TracedStatement& statement : statements) {
            const std::size_t origin = statement.origin;
            const sql::PsqlCommand& command = commands_[origin];
            const Words words(command.text);
            const bool is_generated = std::exchange(last_origin_, origin) == origin;
            const bool is_plain_frame = words.tokens().size() <= 2 &&
                                        words.begins_with_any({"begin", "start", "commit", "end"});
            if (is_generated || is_plain_frame ||
                (words.begins_with_any({"set", "reset"}) && words.has({"lock_timeout"})))
                continue;

            const auto index = static_cast<std::size_t>(&statement - trace_.statements.data());
            const bool is_worth_it =
                statement.work.empty() || estimates_.statements[index].work_time > Duration::zero();
            Pieces pieces =
                stays_whole || kept_.contains(origin) || command.is_gexec || !is_worth_it
                    ? Pieces{}
                    : Forms(statement, trace_).safest();
            // A backfill that cannot be batched need not be done under the DDL's lock.
            const bool goes_apart = !stays_whole && is_block && is_worth_it &&
                                    words.begins({"update"}) && !statement.most_rows &&
                                    !statement.work.empty();
            if (pieces.empty() && !goes_apart) {
                const bool is_query =
                    words.begins({"select"}) && !command.is_gexec &&
                    std::ranges::count(statement.actions, server::TracedStep::Kind::lock,
                                       &server::TracedStep::kind) == 0;
                pending_.emplace_back(
                    origin, Piece{command.text,
                                  !is_query && sql::concurrently(words) == sql::Concurrently::no,
                                  command.is_gexec});
                continue;
            }
            if (pieces.empty()) pieces = {{command.text}};
            // A constraint that is replaced is then never absent.
            const bool joins = pieces.size() > 1 && pieces[0].stops_traffic;
            if (joins) pending_.emplace_back(origin, pieces[0]);
            flush(is_block);
            for (const Piece& piece : std::span(pieces).subspan(joins ? 1 : 0)) {
                set_timeout(origin, piece.stops_traffic);
                emit(origin, piece);
            }
            result_.changes_statements = true;
            caution("It commits in steps, so your tool must not wrap it in a transaction, and a "
                    "failure leaves the earlier steps in place.");
            if (words.begins({"update"}))
                caution("Rows that are written meanwhile may miss the backfill, so have the "
                        "application fill them first.");
            if (pieces[0].is_gexec) caution("\\gexec needs psql.");
        }
        flush(is_block);
    }

    void flush(bool is_block) {
        if (pending_.empty()) return;
        const std::size_t origin = pending_.front().first;
        set_timeout(origin, std::ranges::any_of(pending_, [](const auto& each) {
                        return each.second.stops_traffic;
                    }));
        const Words first(pending_.front().second.text), last(pending_.back().second.text);
        is_block &= pending_.size() > 1 || pending_[0].second.is_gexec || first.begins({"lock"});
        if (is_block && !first.begins_with_any({"begin", "start"})) emit(origin, {"BEGIN"});
        for (const auto& [own_origin, piece] : pending_)
            emit(own_origin, piece);
        if (is_block && !last.begins_with_any({"commit", "rollback", "abort"}))
            emit(pending_.back().first, {"COMMIT"});
        pending_.clear();
    }

    // A wait that stops nobody should not be cut short, least of all halfway through CONCURRENTLY.
    void set_timeout(std::size_t origin, bool is_needed) {
        if (std::exchange(has_timeout_, is_needed) == is_needed) return;
        emit(origin,
             {is_needed ? fmt::format("SET lock_timeout = '{}'", format_duration(lock_timeout_))
                        : "SET lock_timeout = 0"});
    }

    void emit(std::size_t origin, const Piece& piece) {
        const sql::PsqlCommand& old = commands_[origin];
        const std::string data = piece.text == old.text ? old.copy_data : "";
        result_.commands.push_back({.text = piece.text,
                                    .file = old.file,
                                    .line = old.line,
                                    .copy_data = data,
                                    .is_gexec = piece.is_gexec});
        result_.origins.push_back(origin);
        result_.script += piece.text + (piece.is_gexec ? " \\gexec\n" : ";\n");
        if (!data.empty()) result_.script += data + "\\.\n";
    }

    void caution(const std::string& text) {
        if (std::ranges::count(result_.cautions, text) == 0) result_.cautions.push_back(text);
    }

    const std::vector<sql::PsqlCommand>& commands_;
    const server::Trace& trace_;
    const Estimates& estimates_;
    Duration lock_timeout_;
    const std::set<std::size_t>& kept_;
    Rewrite result_;
    std::vector<std::pair<std::size_t, Piece>> pending_; // Unchanged, and still in one transaction.
    std::size_t last_origin_ = SIZE_MAX;
    bool has_timeout_ = false;
};

}

Rewrite rewrite(const std::vector<sql::PsqlCommand>& commands, const server::Trace& trace,
                const Estimates& estimates, Duration lock_timeout,
                const std::set<std::size_t>& kept) {
    return Rewriter(commands, trace, estimates, lock_timeout, kept).run();
}

}
