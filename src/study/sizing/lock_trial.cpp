#include "lock_trial.hpp"

#include "../lone_backend.hpp"
#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"

#include <numbers>
#include <stdexcept>

namespace pgcontend {
namespace {

// A look at pg_locks takes time in proportion to the locks, so large transactions get fewer.
constexpr std::uint64_t rows_to_look_at = 500'000;
constexpr std::uint64_t fewest_looks = 8;
constexpr std::uint64_t most_looks = 1000;

void keep_distinct(std::vector<Oid>& oids) {
    std::ranges::sort(oids);
    oids.erase(std::unique(oids.begin(), oids.end()), oids.end());
}

std::size_t longest_script(const LockCases& cases) {
    std::size_t lines = 0;
    for (const LockScript& script : cases.scripts)
        lines = std::max(lines, script.lines.size());
    return lines;
}

struct Look {
    std::size_t run; // In LockScript::cases.
    double moment;   // Seconds into it.
    auto operator<=>(const Look&) const = default;
};

// Spread evenly over the script's time and, by the golden ratio, over its cases, which errs far
// less than as many random draws would. They are the same at every size.
std::vector<Look> plan_looks(const LockScript& script, std::uint64_t count) {
    std::vector<double> running_shares;
    double total = 0;
    for (const LockScript::Case& one : script.cases)
        running_shares.push_back(total += one.share);

    std::vector<Look> looks;
    for (std::uint64_t i = 0; i < count && script.seconds > 0; ++i) {
        const double middle = static_cast<double>(i) + 0.5;
        const auto run = std::ranges::lower_bound(running_shares,
                                                  total * std::fmod(middle * std::numbers::phi, 1));
        looks.push_back({static_cast<std::size_t>(run - running_shares.begin()),
                         script.seconds * middle / static_cast<double>(count)});
    }
    std::ranges::sort(looks);
    return looks;
}

class TrialBackend {
public:
    TrialBackend(const Settings& settings, const Workload& workload, const LockCases& cases)
        : cluster_(for_lone_backend(settings, longest_script(cases)), {}), session_(cluster_, 0),
          interpreter_(cluster_, workload, session_), random_(settings.seed) {
        std::uint64_t lines = 1;
        for (const LockScript& script : cases.scripts)
            lines += script.lines.size();
        looks_per_script_ = std::clamp(rows_to_look_at / lines, fewest_looks, most_looks);

        for (const LockScript& script : cases.scripts)
            run(script);
        examine_worst();
    }

    LockTrial take_trial() { return std::move(trial_); }

private:
    struct Worst {
        std::uint64_t overflows = 0;
        const LockScript* script = nullptr;
        LockScript::Case which{};
        Random random;
        std::size_t last_overflow = 0; // A line.
    };

    void run(const LockScript& script) {
        const std::vector<Look> looks = plan_looks(script, looks_per_script_);
        double share = 0;
        for (const LockScript::Case& one : script.cases)
            share += one.share;
        const double look_weight = share * script.seconds / static_cast<double>(looks_per_script_);

        auto next_look = looks.begin();
        for (std::size_t number = 0; number < script.cases.size(); ++number) {
            Worst current{.script = &script, .which = script.cases[number], .random = random_};
            counters_ = {};
            require(interpreter_.start(current.which.key, random_, current.which.tenant));
            double elapsed = 0;
            for (std::size_t line = 0; line < script.lines.size(); ++line) {
                require(interpreter_.advance(*script.lines[line].step));
                if (std::exchange(current.overflows, counters_.fastpath_overflows) !=
                    counters_.fastpath_overflows)
                    current.last_overflow = line;

                elapsed += script.lines[line].held_for;
                const auto first_look = next_look;
                while (next_look != looks.end() && *next_look < Look{number, elapsed})
                    ++next_look;
                if (next_look != first_look)
                    look(look_weight * static_cast<double>(next_look - first_look));
            }
            // Each case starts with no lock, or the order of the cases would matter.
            interpreter_.finish(Ending::disconnect);

            trial_.hits += current.which.share * static_cast<double>(counters_.fastpath_hits);
            trial_.overflows += current.which.share * static_cast<double>(current.overflows);
            if (current.overflows > worst_.overflows) worst_ = current;
        }
    }

    void look(double weight) {
        for (const LockStatus& row : cluster_.lock_status()) {
            if (!could_take_fast_path(row)) continue;
            trial_.rows += weight;
            if (row.fastpath) trial_.fastpath_rows += weight;
        }
    }

    void examine_worst() {
        if (worst_.script == nullptr) return;
        require(interpreter_.start(worst_.which.key, worst_.random, worst_.which.tenant));
        for (std::size_t line = 0; line <= worst_.last_overflow; ++line)
            require(interpreter_.advance(*worst_.script->lines[line].step));

        std::vector<Oid> in_slots;
        for (const LockStatus& row : cluster_.lock_status()) {
            if (!could_take_fast_path(row)) continue;
            trial_.worst_relations.push_back(row.tag.relation_oid());
            if (row.fastpath) in_slots.push_back(row.tag.relation_oid());
        }
        // A relation has a row for each mode.
        keep_distinct(trial_.worst_relations);
        keep_distinct(in_slots);
        trial_.worst_slots_used = in_slots.size();
        interpreter_.finish(Ending::disconnect);
    }

    static void require(bool granted) {
        if (!granted) throw std::logic_error("a lone backend was refused a lock");
    }

    AnonymousCluster cluster_;
    Session session_;
    LockCounters& counters_ = session_.counters.locks;
    Interpreter interpreter_;
    Random random_;
    std::uint64_t looks_per_script_ = 0;
    Worst worst_;
    LockTrial trial_;
};

}

LockTrial try_locks(const Settings& settings, const Workload& workload, const LockCases& cases) {
    return TrialBackend(settings, workload, cases).take_trial();
}

}
