// A scenario grows a step at a time, with the simulator telling which sessions are free to act. A
// timeout is either an hour, and never fires, or is short, and markers make the tester await it.
#include "generator.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/load.hpp"
#include "repertoire.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

namespace pgcontend::spec {
namespace {

class Draft {
public:
    Draft(Random& random, Repertoire& sql, std::uint32_t sessions)
        : random_(random), sql_(sql), sessions_(sessions), blocked_(sessions), failed_(sessions),
          last_step_(sessions) {
        for (std::size_t session = 0; session < sessions; ++session)
            beginnings_.push_back(sql.begin());
    }

    // Empty if the sessions ended in a deadlock that no step was timed to find.
    std::optional<std::string> write() {
        for (std::size_t left = 4 * sessions_ + random_.below(12); left > 0; --left) {
            if (std::ranges::count(blocked_, false) == 0) return std::nullopt;
            std::size_t session = leader_.value_or(random_.below(sessions_));
            while (blocked_[session])
                session = random_.below(sessions_);
            leader_.reset();
            add_any(session);
        }

        std::vector<bool> has_ended(sessions_);
        for (std::uint32_t left = sessions_; left > 0; --left) {
            std::size_t session = std::exchange(leader_, std::nullopt).value_or(0);
            while (session < sessions_ && (has_ended[session] || blocked_[session]))
                ++session;
            if (session == sessions_) return std::nullopt;
            add(session, sql_.end());
            has_ended[session] = true;
        }
        return text();
    }

private:
    struct DraftStep {
        std::size_t session;
        std::string sql;
        std::vector<std::string> markers;
    };

    void add_any(std::size_t session) {
        if (const auto recovery = failed_[session] ? sql_.recovery() : std::nullopt)
            return add(session, *recovery);
        if (random_.chance(0.5) && add_lock_that_closes_a_cycle(session)) return;
        if (random_.chance(0.7))
            add_lock(session, random_.chance(0.1) ? sql_.timeout() : "deadlock_timeout");
        else
            add(session, sql_.other());
    }

    void add(std::size_t session, std::string sql) {
        last_step_[session] = steps_.size();
        steps_.push_back({session, std::move(sql), {}});
        look_ahead();
    }

    void look_ahead() {
        static const Settings settings = resolve({});
        const Spec spec = parse_spec(text(), "draft");
        const auto states = states_after(spec, spec.permutations.front(), settings);
        for (std::size_t session = 0; session < sessions_; ++session) {
            blocked_[session] = states[session] == SessionState::blocked;
            failed_[session] = states[session] == SessionState::failed;
        }
    }

    // Chance alone makes few deadlocks.
    bool add_lock_that_closes_a_cycle(std::size_t session) {
        if (std::ranges::count(blocked_, true) == 0) return false;
        const auto before = std::tuple(steps_, blocked_, failed_, last_step_);
        for (int attempt = 0; attempt < 5; ++attempt) {
            add_lock(session, "deadlock_timeout");
            if (leader_) return true;
            std::tie(steps_, blocked_, failed_, last_step_) = before;
        }
        return false;
    }

    // A lock that has to wait is given a short timeout if the timeout would change anything.
    void add_lock(std::size_t session, std::string_view timeout) {
        const std::string lock = sql_.lock();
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
        std::string text = sql_.preamble();
        for (std::size_t session = 0; session < sessions_; ++session) {
            text += fmt::format("\nsession s{0}\nsetup {{ SET deadlock_timeout = '1h'; }}\n"
                                "step s{0}_begin {{ {1} }}\n",
                                session, beginnings_[session]);
            for (std::size_t step = 0; step < steps_.size(); ++step)
                if (steps_[step].session == session)
                    text += fmt::format("step {} {{ {} }}\n", name_of(step), steps_[step].sql);
            text += sql_.session_teardown(session);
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
    Repertoire& sql_;
    std::uint32_t sessions_;
    std::vector<std::string> beginnings_;
    std::vector<DraftStep> steps_;
    std::vector<bool> blocked_;
    std::vector<bool> failed_;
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

template <class Sql>
std::string random_spec_of(std::uint64_t seed, std::uint32_t max_sessions) {
    for (Random random(seed);;) {
        const std::uint32_t sessions = 2 + random.below(max_sessions - 1);
        Sql sql(random);
        try {
            const auto text = Draft(random, sql, sessions).write();
            if (text && is_free_of_races(parse_spec(*text, "draft"))) return *text;
        } catch (const InputError& refusal) {
            if (std::strstr(refusal.what(), "depends on the plan") == nullptr) throw;
        }
    }
}

}

std::string random_table_spec(std::uint64_t seed) {
    return random_spec_of<TableLocks>(seed, 8);
}

std::string random_row_spec(std::uint64_t seed) {
    return random_spec_of<RowLocks>(seed, 6);
}

}
