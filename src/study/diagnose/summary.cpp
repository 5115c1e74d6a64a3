// The answer in plain words.
#include "findings.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/output/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::diagnosis {
namespace {

using output::figure;
using Verdict = Findings::Verdict;

// A limit that is further off than this may have left no trace in the samples.
constexpr double furthest_headroom = 10;

std::string sentence(std::string clause) {
    if (!clause.empty() && clause[0] >= 'a' && clause[0] <= 'z')
        clause[0] = static_cast<char>(clause[0] - 'a' + 'A');
    return clause + '.';
}

// Samples do not bear a decimal.
std::string percent(double share) {
    return fmt::format("{:.0f}%", 100 * share);
}

std::string multiple(double ratio) {
    return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0);
}

std::string whole_tps(double tps) {
    return (tps < 100 ? fmt::format("{:.{}f}", tps, tps < 10 ? 1 : 0) : figure(tps)) + " tps";
}

class Summariser {
public:
    explicit Summariser(const Findings& findings)
        : found_(findings), sessions_(findings.measures.sessions),
          database_(findings.recording.database) {}

    Summary summarise() && {
        switch (found_.verdict) {
        case Verdict::blocked:
            say_blocked();
            break;
        case Verdict::lock_table:
            say_lock_table();
            break;
        case Verdict::outside_model:
            say_outside();
            break;
        case Verdict::modelled:
            say_modelled();
            break;
        default:
            say_unpredicted();
        }
        if (const double deadlocks = found_.recording.deadlocks.value_or(0); deadlocks > 0)
            said_.limit +=
                fmt::format(" The server also counted {}.",
                            counted(static_cast<std::size_t>(deadlocks), "deadlock", "deadlocks"));
        say_asides();
        if (!found_.advice.remedies.empty()) say_first_remedy();
        if (!found_.lock_table.was_seen && found_.bottleneck == "none") {
            said_.certainty =
                "Fair: pg_locks was not read, so the lock table may be fuller than it should be.";
            said_.is_confident = false;
        }
        if (found_.request.growth) say_growth(*found_.request.growth);
        list_what_would_help();
        return std::move(said_);
    }

private:
    void say_asides() {
        constexpr double notable_rollbacks = 0.2;
        const Measures& measures = found_.measures;
        if (measures.rollbacks_per_s > std::max(notable_rollbacks * measures.tps, 50.0))
            said_.limit += fmt::format(" {} of the transactions roll back.",
                                       percent(measures.rollbacks_per_s / measures.tps));
        if (const auto aside = std::ranges::find(found_.blocking, true, &BlockingTree::is_aside);
            aside != found_.blocking.end())
            said_.limit += fmt::format(" Session {} has kept {} waiting for {:.0f} s, which stops "
                                       "no traffic and is left out of the figures.",
                                       aside->root.session.pid,
                                       counted(aside->root.sessions_behind(), "other", "others"),
                                       to_seconds(aside->blocked_for()));
    }

    bool awaits_standby() const { return found_.measures.top_wait(Spent::commit) == "IPC:SyncRep"; }

    std::string share_in(Spent spent) const {
        return percent(quotient(sessions_[spent], sessions_.active()));
    }

    std::string load() const {
        return fmt::format("{} and {:.1f} active sessions", whole_tps(found_.measures.tps),
                           sessions_.active());
    }

    const Profile& most_in(Spent spent) const {
        return *std::ranges::max_element(
            found_.profiles, {}, [&](const Profile& profile) { return profile.sessions[spent]; });
    }

    // Of the statements, with its share of that time.
    std::string most_of(Spent spent) const {
        const Profile& top = most_in(spent);
        if (top.sessions[spent] == 0) return "";
        const double share = top.sessions[spent] / sessions_[spent];
        return fmt::format(", {} of it in {}", share > 0.995 ? "all" : percent(share), top.label());
    }

    std::string time_in(Spent spent, std::string_view doing) const {
        if (sessions_[spent] == 0) return "";
        return fmt::format(": {} of active time goes to {}{}", share_in(spent), doing,
                           spent == Spent::commit ? "" : most_of(spent));
    }

    // The table that was waited for most or, if none was, would be.
    std::string hot_rows() const {
        const Hotspot* hottest = nullptr;
        const auto rank = [](const Hotspot& one) {
            return std::pair(one.waiters, one.shares.empty() ? 0 : one.shares.front());
        };
        for (const Hotspot& hotspot : found_.contention.hotspots)
            if (hotspot.table != 0 && (hottest == nullptr || rank(hotspot) > rank(*hottest)))
                hottest = &hotspot;
        if (hottest == nullptr) return "row locks";
        const bool is_one = hottest->basis != Hotspot::Basis::waits && rank(*hottest).second > 0.9;
        return fmt::format("{} of {}", is_one ? "one hot row" : "hot rows", hottest->name);
    }

    struct Words {
        std::string name;
        std::string detail = {};
    };

    Words words_for(Cause cause) const {
        switch (cause) {
        case Cause::row_locks:
            return {hot_rows(), time_in(Spent::rows, "waiting for rows")};
        case Cause::commit:
            if (awaits_standby())
                return {"a synchronous standby",
                        time_in(Spent::commit, "waiting for it to confirm commits")};
            return {"slow commits", time_in(Spent::commit, "waiting for WAL to be flushed")};
        case Cause::lock_conflicts:
            if (sessions_[Spent::advisory] >= sessions_[Spent::locks] &&
                std::ranges::count(found_.contention.hotspots, 0U, &Hotspot::table) > 0)
                return {"an advisory lock", time_in(Spent::advisory, "waiting for it")};
            return {"conflicting table locks", time_in(Spent::locks, "waiting for them")};
        case Cause::lock_manager:
            return {"the lock manager", time_in(Spent::lock_manager, "waiting for it")};
        case Cause::lock_table:
            return {"the size of the lock table"};
        case Cause::cpu:
            return {"the CPUs", time_in(Spent::cpu, "computing or waiting for one")};
        case Cause::malloc:
            return {"allocating memory", time_in(Spent::cpu, "computing")};
        case Cause::file_opens:
            return {"reopening files", time_in(Spent::cpu, "computing")};
        case Cause::hot_pages:
        case Cause::buffer_misses:
            return {"shared pages", time_in(Spent::lwlocks, "lightweight locks")};
        case Cause::none:
            return {"the number of connections in use"};
        case Cause::unknown:
            break;
        }
        const Spent most = sessions_.most_active();
        return {"something that the model cannot name",
                time_in(most, most == Spent::cpu ? "computing or waiting for a CPU"
                                                 : found_.measures.top_wait(most))};
    }

    Words words_for(const std::vector<Cause>& limit) const {
        Words words = words_for(limit.front());
        if (limit.size() > 1) words.name += " and " + words_for(limit.back()).name;
        return words;
    }

    void say_measured(std::string_view by) {
        said_.certainty = fmt::format("High: this was measured in {}, with no model.", by);
        said_.is_confident = true;
    }

    void say_blocked() {
        const BlockingTree& tree = found_.blocking.front();
        const Activity& root = tree.root.session;
        const Blocked& first = tree.root.blocks.front();
        const auto name_of = [&](const Activity& session) {
            return found_.recording.statements[session.statement].outline.name();
        };
        const std::string doing =
            root.pid == 0 ? "A prepared transaction"
            : root.kind == Activity::Kind::background
                ? fmt::format("Background process {}", root.pid)
            : root.state == Activity::State::active
                ? fmt::format("Session {}, running {},", root.pid, name_of(root))
            : root.state == Activity::State::idle
                ? fmt::format("Session {}, which is idle,", root.pid)
                : fmt::format("Session {}, idle in a transaction,", root.pid);
        said_.headline = fmt::format("One session {} {}",
                                     tree.is_current ? "is blocking" : "blocked", database_);
        said_.limit = fmt::format(
            "{} {} {} for {:.0f} s{}.", doing, tree.is_current ? "has blocked" : "blocked",
            counted(tree.root.sessions_behind(), "other", "others"), to_seconds(tree.blocked_for()),
            first.blocks.empty() ? ""
                                 : fmt::format(": {} waits for it, and {} queue behind that",
                                               name_of(first.session), first.sessions_behind()));
        say_measured("pg_blocking_pids");
        said_.headroom = tree.is_current ? "None while that lasts. Diagnose again afterwards."
                                         : "Not known. It is over, so diagnose again.";
    }

    void say_lock_table() {
        const LockTableUse& use = found_.lock_table;
        said_.headline = fmt::format("The lock table of {} is nearly full", database_);
        said_.limit = fmt::format(
            "The lock table: {} locks fill {} of its set size, and session {} "
            "holds {} of them.",
            use.holds, percent(use.share_of_nominal), use.largest_holder, use.largest_holds);
        say_measured("pg_locks");
        said_.headroom = fmt::format("Transactions fail with \"out of shared memory\" at about {} "
                                     "locks (modelled), and may do so sooner.",
                                     use.room.value_or(use.holds));
    }

    void say_outside() {
        const Spent kind =
            sessions_[Spent::outside] < sessions_.active() / 4 ? Spent::sleep : Spent::outside;
        const std::string wait = found_.measures.top_wait(kind);
        said_.headline = fmt::format("Database {} is limited by {}", database_, wait);
        said_.limit = fmt::format("{}, at {} of active time. It usually means that {}.", wait,
                                  percent(found_.measures.active.at(wait) / sessions_.active()),
                                  meaning_of(wait));
        say_measured("pg_stat_activity");
        said_.is_confident = false;
        said_.headroom =
            "Not known: pgcontend does not simulate this wait, so it predicts nothing.";
        said_.first_step =
            fmt::format("Look into {}, which has most of that wait.", most_in(kind).label());
    }

    std::string worst_check() const {
        const Check& check = *std::ranges::find(found_.fit.checks, false, &Check::agrees);
        return fmt::format("{}: {} measured, {} modelled", output::in_words(check.figure),
                           figure(check.observed), figure(check.modelled));
    }

    std::string step_against(Cause cause) const {
        const std::string statement = most_in(sessions_.most_active()).label();
        switch (cause) {
        case Cause::row_locks:
        case Cause::lock_conflicts:
            return fmt::format("Shorten the time for which others hold what {} waits for.",
                               statement);
        case Cause::commit:
            return awaits_standby() ? "See in pg_stat_replication whether a standby that "
                                      "synchronous_standby_names lists is connected, and keeps up. "
                                      "Until one is, no commit ends."
                                    : "Look at the latency of the WAL's disk.";
        default:
            return fmt::format("Look into {}, which has most of that time.", statement);
        }
    }

    void say_unpredicted() {
        const Cause cause = found_.advice.limit.front();
        const Words words = words_for(cause);
        if (cause == Cause::none) {
            said_.headline = fmt::format("Nothing limits {} now", database_);
            const bool is_asleep =
                sessions_.most_active() == Spent::sleep && sessions_[Spent::sleep] > 0.25;
            said_.limit =
                is_asleep
                    ? fmt::format("Nothing in the server, at {}{}.", load(),
                                  time_in(Spent::sleep, "sleeping or waiting for the application"))
                    : fmt::format("Nothing: the server is quiet, with {}.", load());
            said_.first_step = "Nothing. Diagnose again when the server is busy.";
            if (const double idle = sessions_[Spent::idle_in_transaction];
                idle >= 2 && idle > 0.7 * found_.measures.connections) {
                said_.limit =
                    fmt::format("Nothing in the server, at {}: {:.0f} of its {} connections are "
                                "idle in a transaction.",
                                whole_tps(found_.measures.tps), idle, found_.measures.connections);
                said_.first_step = "Look at what the application does between its statements, and "
                                   "at the size of its pool.";
            }
            say_measured("pg_stat_activity");
        } else if (cause == Cause::unknown) {
            said_.headline =
                fmt::format("Locks and commits do not explain the load on {}", database_);
            said_.limit = fmt::format("Not known{}.", words.detail);
            said_.certainty = "Low: the waits were measured, but they point to no cause.";
            said_.first_step = "Look at the statements with the most time, below.";
        } else {
            said_.headline = fmt::format("Database {} is limited by {}", database_, words.name);
            said_.limit = sentence(words.name + words.detail);
            said_.certainty = "Fair: those waits were measured, but no model confirms the cause.";
            said_.first_step = step_against(cause);
        }

        if (found_.verdict == Verdict::needs_cores) {
            said_.headroom = "Not known: it depends on the cores.";
            if (cause == Cause::unknown || cause == Cause::lock_manager)
                said_.first_step = "Give --machine, such as db.r6g.4xlarge or intel:vcpus=16.";
        } else if (found_.verdict == Verdict::disagrees) {
            said_.headroom = fmt::format("Not known: the model does not reproduce the server ({}).",
                                         worst_check());
        } else if (found_.verdict == Verdict::elsewhere) {
            said_.headroom = "Not known: most of the work is in another database.";
            said_.first_step = "Diagnose again, connected to the database that is busy.";
        } else {
            said_.headroom =
                found_.verdict == Verdict::quiet
                    ? "Not known: the samples caught too little work to predict from."
                    : "Not known: too little of the work repeats for it to be rebuilt.";
        }
    }

    void say_certainty() {
        const std::vector<Check>& checks = found_.fit.checks;
        // The rate and the active sessions come first, and then the main wait.
        const bool explains_totals = checks.size() > 2 &&
                                     checks[1].basis == Check::Basis::predicted &&
                                     checks[2].basis == Check::Basis::predicted;
        const double rebuilt = quotient(found_.traffic.rate(), found_.measures.tps);
        const bool misses_transactions = rebuilt > 0 && rebuilt < 0.7;
        const Coverage& coverage = found_.traffic.coverage;
        constexpr double enough_coverage = 0.9;
        if (coverage.share() < enough_coverage)
            said_.certainty = fmt::format("Fair: the model agrees with the server, but has only {} "
                                          "of its traffic.",
                                          percent(coverage.share()));
        else if (misses_transactions)
            said_.certainty = fmt::format("Fair: the model agrees with the server, but has only {} "
                                          "of the transactions that it counted.",
                                          percent(rebuilt));
        else if (coverage.has(Gap::Kind::unknown))
            said_.certainty = "Fair: the model agrees with the server, but some locks are guessed.";
        else if (explains_totals)
            said_.certainty = "High: the model reproduces the server's main wait without being "
                              "fitted to it.";
        else if (checks[1].basis == Check::Basis::fitted)
            said_.certainty = "Fair: the times were measured, but the model was fitted to them, so "
                              "its agreement proves little.";
        else
            said_.certainty = "Fair: the times were measured, but this load has too few waits to "
                              "test the model by.";
        said_.is_confident =
            explains_totals && !misses_transactions && coverage.share() >= enough_coverage &&
            !coverage.has(Gap::Kind::unknown) && found_.advice.limit.front() != Cause::unknown;
    }

    void say_modelled() {
        const Advice& advice = found_.advice;
        const Words words = words_for(advice.limit);
        const double headroom = advice.headroom;
        if (found_.bottleneck == "none") {
            said_.headline = fmt::format("Nothing limits {} now", database_);
            said_.limit =
                fmt::format("Nothing yet, at {}. The first limit would be {}.", load(), words.name);
        } else {
            said_.headline = fmt::format("Database {} is limited by {}", database_, words.name);
            said_.limit = sentence(words.name + words.detail);
        }
        say_certainty();

        if (headroom < least_gain)
            said_.headroom =
                fmt::format("None: at {} it is at its capacity, and more traffic would only queue.",
                            whole_tps(found_.measures.tps));
        else if (advice.rate == 0)
            said_.headroom =
                fmt::format("More connections would reach {} the present {} (modelled).",
                            multiple(headroom), whole_tps(found_.measures.tps));
        else if (headroom > furthest_headroom)
            said_.headroom =
                fmt::format("Over {:.0f} times the present traffic (modelled). That far "
                            "out, a limit that was not seen may come first.",
                            furthest_headroom);
        else
            said_.headroom = fmt::format("{} the present traffic: about {} (modelled).",
                                         multiple(headroom), whole_tps(advice.capacity));
        said_.first_step =
            found_.bottleneck == "none"
                ? "Nothing."
                : "No change that was tried gains 10%. Look at the statements with the "
                  "most time, below.";
        if (const auto& collapse = found_.outlook->collapse)
            said_.collapse = fmt::format(
                "A queue here feeds itself: it forms above about {}, and then lasts until the load "
                "is below {} (modelled).",
                whole_tps(collapse->starts_at_tps), whole_tps(collapse->ends_at_tps));
    }

    void say_first_remedy() {
        const Remedy& remedy = found_.advice.remedies.front();
        std::string gain =
            remedy.gain ? fmt::format(", for {} the capacity (modelled)", multiple(*remedy.gain))
                        : "";
        if (remedy.keys.front() == "synchronous_commit")
            gain += ", but only for writes that you can afford to lose in a crash";
        said_.first_step =
            found_.bottleneck == "none"
                ? fmt::format("Nothing yet. When more is needed, {}{}.", remedy.title, gain)
                : sentence(remedy.title + gain);
    }

    void say_growth(double growth) {
        const std::string asked = fmt::format("{:g} times the traffic", growth);
        if (!found_.outlook) {
            said_.growth = fmt::format("Nothing can be predicted for {}.", asked);
            return;
        }
        const Outlook& outlook = *found_.outlook;
        const double most = outlook.capacity / found_.traffic.rate();
        const auto point = std::ranges::find(outlook.curve, growth, &Outlook::Point::load);
        const std::string limit = fmt::format("its first limit is {}, at {} the traffic",
                                              words_for(outlook.limit).name, multiple(most));
        if (point != outlook.curve.end())
            said_.growth =
                fmt::format("It would take {}, at a mean latency of {} ms; {} (modelled).", asked,
                            figure(to_milliseconds(point->mean_latency)), limit);
        else
            said_.growth = fmt::format("It would {} take {}: {} (modelled).",
                                       growth < most ? "barely" : "not", asked, limit);
        const LockTableUse& use = found_.lock_table;
        if (use.share_of_nominal * growth > 1)
            said_.growth += fmt::format(" The lock table would reach its set size at {} the locks.",
                                        multiple(1 / use.share_of_nominal));
    }

    void list_what_would_help() {
        const Recording& recording = found_.recording;
        const bool is_rebuilt = !found_.traffic.transactions.empty() &&
                                found_.verdict != Verdict::blocked &&
                                found_.verdict != Verdict::outside_model;
        if (!is_rebuilt) return;
        if (!found_.request.machine)
            said_.would_help.emplace_back("--machine, for whatever depends on the cores");
        if (!recording.statements_span)
            said_.would_help.emplace_back(
                "pg_stat_statements in this database, for exact rates and query ids");
        const bool has_guesses =
            !std::ranges::all_of(found_.traffic.transactions, &SeenTransaction::locks_were_seen);
        if (has_guesses && !recording.may_explain)
            said_.would_help.emplace_back("the right to read the tables, so that EXPLAIN can show "
                                          "the locks of quick queries");
        constexpr std::size_t ample_sightings = 400; // For an error of 5%.
        if (has_guesses || found_.measures.busy_sightings < ample_sightings)
            said_.would_help.emplace_back("a longer watch, with -T");
    }

    const Findings& found_;
    const Sessions& sessions_;
    const std::string& database_;
    Summary said_;
};

}

Summary summarise(const Findings& findings) {
    return Summariser(findings).summarise();
}

}
