// A scenario grows a step at a time, with the simulator telling which sessions are free to act. A
// timeout is either an hour, and never fires, or is short, and markers make the tester await it.
#include "generator.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/platform/random.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace pgcontend::spec {
namespace {

using Words = std::vector<std::string>;

class Draft {
public:
    explicit Draft(Random& random)
        : random_(random), sessions_(2 + random.below(7)), blocked_(sessions_),
          last_step_(sessions_) {
        // Few tables, so that sessions meet.
        tables_.resize(1 + random.below(4));
        if (random.chance(0.4)) tables_.insert(tables_.end(), {"p", "p1", "p2", "p21"});
    }

    // Empty if the sessions ended in a deadlock that no step was timed to find.
    std::optional<std::string> write() {
        for (std::size_t left = 4 * sessions_ + random_.below(12); left > 0; --left) {
            if (std::ranges::count(blocked_, false) == 0) return std::nullopt;
            std::size_t session = leader_.value_or(random_.below(sessions_));
            while (blocked_[session])
                session = random_.below(sessions_);
            leader_.reset();
            if (random_.chance(0.5) && add_lock_that_closes_a_cycle(session)) continue;
            if (random_.chance(0.7))
                add_lock(session, random_.chance(0.1) ? "lock_timeout" : "deadlock_timeout");
            else
                add(session, other_statement());
        }

        std::vector<bool> has_ended(sessions_);
        for (std::uint32_t left = sessions_; left > 0; --left) {
            std::size_t session = std::exchange(leader_, std::nullopt).value_or(0);
            while (session < sessions_ && (has_ended[session] || blocked_[session]))
                ++session;
            if (session == sessions_) return std::nullopt;
            add(session, "COMMIT;");
            has_ended[session] = true;
        }
        return text();
    }

private:
    struct DraftStep {
        std::size_t session;
        std::string sql;
        Words markers;
    };

    std::string any_of(const Words& words) {
        return words[random_.below(static_cast<std::uint32_t>(words.size()))];
    }

    std::string lock_statement() {
        std::string sql = any_of({"LOCK ", "LOCK TABLE ", "lock ", "LOCK ONLY "});
        sql += any_of(tables_);
        if (random_.chance(0.1)) sql += ", " + any_of(tables_);
        if (random_.chance(0.9))
            sql += fmt::format(
                " IN {} MODE",
                any_of({"ACCESS SHARE", "ACCESS SHARE", "ACCESS SHARE", "ROW SHARE",
                        "ROW EXCLUSIVE", "ROW EXCLUSIVE", "SHARE UPDATE EXCLUSIVE", "SHARE",
                        "SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE"}));
        return sql + (random_.chance(0.1) ? " NOWAIT;" : ";");
    }

    std::string other_statement() {
        if (random_.chance(0.12)) {
            const std::string table = any_of(tables_);
            return any_of({"DROP TABLE " + table + ';', "DROP TABLE IF EXISTS " + table + ';',
                           "CREATE TABLE a ();", "CREATE TABLE n ();",
                           "CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3);"});
        }
        return any_of({"SAVEPOINT x;", "SAVEPOINT x;", "SAVEPOINT y;", "ROLLBACK TO x;",
                       "ROLLBACK TO x;", "RELEASE x;", "COMMIT; BEGIN;", "COMMIT; BEGIN;",
                       "ROLLBACK; BEGIN;", "COMMIT; BEGIN; SAVEPOINT x;",
                       "COMMIT; BEGIN; SAVEPOINT x;", "COMMIT; BEGIN; LOCK f IN ROW SHARE MODE;",
                       "COMMIT;", "BEGIN;"});
    }

    void add(std::size_t session, std::string sql) {
        last_step_[session] = steps_.size();
        steps_.push_back({session, std::move(sql), {}});
        look_ahead();
    }

    void look_ahead() {
        static const Settings settings = resolve({});
        const Spec spec = parse_spec(text(), "draft");
        blocked_ = blocked_after(spec, spec.permutations.front(), settings);
    }

    // Chance alone makes few deadlocks.
    bool add_lock_that_closes_a_cycle(std::size_t session) {
        if (std::ranges::count(blocked_, true) == 0) return false;
        const auto before = std::tuple(steps_, blocked_, last_step_);
        for (int attempt = 0; attempt < 5; ++attempt) {
            add_lock(session, "deadlock_timeout");
            if (leader_) return true;
            std::tie(steps_, blocked_, last_step_) = before;
        }
        return false;
    }

    // A lock that has to wait is given a short timeout if the timeout would change anything.
    void add_lock(std::size_t session, std::string_view timeout) {
        const std::string lock = lock_statement();
        add(session, lock);
        if (!blocked_[session]) return;

        const std::vector<bool> untimed = blocked_;
        steps_.back().sql =
            fmt::format("SET LOCAL {0} = '50ms'; {1} SET LOCAL {0} = '1h';", timeout, lock);
        look_ahead();

        std::vector<std::size_t> freed; // Steps, oldest first.
        for (std::size_t other = 0; other < sessions_; ++other)
            if (untimed[other] && !blocked_[other]) freed.push_back(last_step_[other]);
        std::ranges::sort(freed);
        if (freed.empty()) {
            steps_.back().sql = lock;
            blocked_ = untimed;
            return;
        }
        steps_.back().markers.emplace_back("*");
        const std::size_t first = blocked_[session] ? freed.front() : freed.back();
        for (const std::size_t step : freed)
            if (step != first) steps_[step].markers.push_back(name_of(first));
        leader_ = steps_[first].session;
    }

    std::string name_of(std::size_t step) const {
        return fmt::format("s{}_{}", steps_[step].session, step);
    }

    std::string text() const {
        std::string text = "setup {\n";
        for (const char* table : {"a", "b", "c", "d"})
            if (std::ranges::count(tables_, table) != 0)
                text += fmt::format("  CREATE TABLE {} ();\n", table);
        text += "  CREATE TABLE f ();\n"
                "  CREATE TABLE p (i int) PARTITION BY LIST (i);\n"
                "  CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);\n"
                "  CREATE TABLE p2 PARTITION OF p DEFAULT PARTITION BY RANGE (i);\n"
                "  CREATE TABLE p21 PARTITION OF p2 FOR VALUES FROM (10) TO (20);\n"
                "}\nteardown { DROP TABLE IF EXISTS a, b, c, d, f, n, p; }\n";
        for (std::size_t session = 0; session < sessions_; ++session) {
            text += fmt::format("\nsession s{0}\nsetup {{ SET deadlock_timeout = '1h'; }}\n"
                                "step s{0}_begin {{ BEGIN; SAVEPOINT x; }}\n",
                                session);
            for (std::size_t step = 0; step < steps_.size(); ++step)
                if (steps_[step].session == session)
                    text += fmt::format("step {} {{ {} }}\n", name_of(step), steps_[step].sql);
        }
        text += "\npermutation";
        for (std::size_t session = 0; session < sessions_; ++session)
            text += fmt::format(" s{}_begin", session);
        for (std::size_t step = 0; step < steps_.size(); ++step) {
            text += ' ' + name_of(step);
            if (!steps_[step].markers.empty())
                text += fmt::format("({})", fmt::join(steps_[step].markers, ", "));
        }
        return text + '\n';
    }

    Random& random_;
    std::uint32_t sessions_;
    Words tables_{"a", "b", "c", "d"};
    std::vector<DraftStep> steps_;
    std::vector<bool> blocked_;
    std::vector<std::size_t> last_step_;
    std::optional<std::size_t> leader_; // Goes next, which makes the tester await its timeout.
};

// Markers cannot order everything: two waiters that wake together may race to their next lock.
bool is_free_of_races(const Spec& spec) {
    constexpr std::uint64_t trials = 40;
    const Settings settings = resolve({});
    const std::string calm = transcript(spec, settings);
    if (calm.find("isolationtester:") != std::string::npos) return false;
    for (std::uint64_t seed = 1; seed <= trials; ++seed)
        if (transcript(spec, settings, {.jitter_seed = seed}) != calm) return false;
    return true;
}

}

std::string random_spec(std::uint64_t seed) {
    Random random(seed);
    for (;;)
        if (const auto text = Draft(random).write();
            text && is_free_of_races(parse_spec(*text, "draft")))
            return *text;
}

}
