#include "blocking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

namespace pgcontend::diagnosis {
namespace {

constexpr std::size_t most_trees = 3;
constexpr std::size_t deepest_tree = 6;
// A holder that is gone sooner is one of many that take turns, which is for the model to judge.
constexpr Duration long_hold = std::chrono::seconds(1);
constexpr double share_that_stops = 0.3;

bool waits_for_lock(const Recording& recording, const Activity& session) {
    return recording.waits[session.wait].starts_with("Lock:");
}

class Forest {
public:
    // Each waiter hangs under its first blocker, which has the oldest transaction.
    explicit Forest(const Sample& sample) : sample_(sample) {
        for (const auto& [waiter, blockers] : sample.blockers)
            if (!blockers.empty()) behind_[blockers.front()].push_back(waiter);
    }

    // Sessions in a deadlock have no root, and the server soon deals with them.
    std::vector<Blocked> trees() const {
        std::vector<Blocked> roots;
        for (const auto& [pid, waiters] : behind_)
            if (!sample_.blockers.contains(pid)) roots.push_back(grow(pid, 0));
        return roots;
    }

private:
    Blocked leaf(Pid pid) const {
        const Activity* const session = sample_.find(pid);
        return {{pid}, session != nullptr ? *session : Activity{.pid = pid}};
    }

    std::vector<Pid> directly_behind(Pid pid) const {
        return behind_.contains(pid) ? behind_.at(pid) : std::vector<Pid>{};
    }

    Blocked grow(Pid pid, std::size_t depth) const {
        Blocked node = leaf(pid);
        std::vector<Pid> waiters = directly_behind(pid);
        for (std::size_t at = 0; at < waiters.size(); ++at) {
            const bool is_flat = depth == deepest_tree;
            Blocked child = is_flat ? leaf(waiters[at]) : grow(waiters[at], depth + 1);
            if (is_flat)
                std::ranges::copy(directly_behind(waiters[at]), std::back_inserter(waiters));

            const auto alike = std::ranges::find_if(node.blocks, [&](const Blocked& other) {
                return other.blocks.empty() && other.session.wait == child.session.wait &&
                       other.session.statement == child.session.statement;
            });
            if (child.blocks.empty() && alike != node.blocks.end()) {
                alike->pids.push_back(child.session.pid);
                if (child.session.query_start < alike->session.query_start)
                    alike->session = child.session;
            } else {
                node.blocks.push_back(std::move(child));
            }
        }
        std::ranges::stable_sort(node.blocks, std::greater{}, &Blocked::sessions_behind);
        return node;
    }

    const Sample& sample_;
    std::map<Pid, std::vector<Pid>> behind_;
};

Duration earliest_wait(const Blocked& node) {
    Duration earliest = Duration::max();
    for (const Blocked& child : node.blocks)
        earliest = std::min({earliest, child.session.query_start, earliest_wait(child)});
    return earliest;
}

// A transaction's age will not do: the head of a long queue is old, and yet has just got its turn.
Duration time_held(const Recording& recording, std::size_t number, const Activity& root) {
    const Duration now = recording.samples[number].at;
    if (recording.samples[number].find(root.pid) == nullptr) return Duration::max();
    if (root.state == Activity::State::idle) return now - root.state_change;

    Duration since = now;
    for (;; --number) {
        const Activity* const then = recording.samples[number].find(root.pid);
        const bool is_unlisted = then == nullptr && root.kind == Activity::Kind::background;
        if (!is_unlisted && (then == nullptr || then->xact_start != root.xact_start ||
                             waits_for_lock(recording, *then)))
            break;
        since = std::max(recording.samples[number].at, root.xact_start);
        if (number > 0) continue;
        if (now - since >= long_hold / 2) since = root.xact_start;
        break;
    }
    if (root.state == Activity::State::idle_in_transaction)
        since = std::min(since, root.state_change);
    return now - since;
}

// pg_blocking_pids is asked seldom. A tree stands for as long afterwards as its first waiter waits
// in the same statement, and its root is in the same transaction.
Duration time_it_lasted(const Recording& recording, std::size_t number, const Blocked& root) {
    const Activity& first = root.blocks.front().session;
    const Duration seen_at = recording.samples[number].at;
    Duration until = seen_at;
    for (const Sample& later : std::span(recording.samples).subspan(number + 1)) {
        const Activity* const waiter = later.find(first.pid);
        const Activity* const holder = later.find(root.session.pid);
        if (!later.blockers.empty() || waiter == nullptr || holder == nullptr ||
            waiter->query_start != first.query_start || !waits_for_lock(recording, *waiter) ||
            holder->xact_start != root.session.xact_start ||
            (holder->state == Activity::State::idle &&
             holder->state_change != root.session.state_change))
            break;
        until = later.at;
    }
    return until - seen_at;
}

double active_in(const Sample& sample) {
    return static_cast<double>(std::ranges::count_if(sample.sessions, [](const Activity& session) {
        return session.state == Activity::State::active &&
               session.kind != Activity::Kind::background;
    }));
}

// Those that began a statement in the last second of the watch.
std::size_t sessions_at_work(const Recording& recording) {
    std::set<Pid> working;
    for (const Sample& sample : recording.samples)
        for (const Activity& session : sample.sessions)
            if (session.kind == Activity::Kind::client &&
                session.query_start > recording.samples.back().at - long_hold &&
                session.query_start > Duration::zero())
                working.insert(session.pid);
    return working.size();
}

bool waits_by_design(const Recording& recording, const Blocked& root, const Blocked& node) {
    return std::ranges::all_of(node.blocks, [&](const Blocked& waiter) {
        const std::string& wait = recording.waits[waiter.session.wait];
        const bool is_spare =
            wait == "Lock:advisory" && root.session.state == Activity::State::idle;
        return (is_spare || wait == "Lock:virtualxid") && waits_by_design(recording, root, waiter);
    });
}

void add_waiters(std::set<Pid>& pids, const Blocked& node) {
    for (const Blocked& waiter : node.blocks) {
        pids.insert(waiter.pids.begin(), waiter.pids.end());
        add_waiters(pids, waiter);
    }
}

// The pid alone could be another session's by the time that somebody runs this.
std::string signal_statement(const char* function, const Recording& recording,
                             const BlockingTree& tree, const Activity& session) {
    return fmt::format("SELECT {}(pid) FROM pg_stat_activity WHERE pid = {} AND {} <= "
                       "to_timestamp({:.6f});",
                       function, session.pid,
                       session.state == Activity::State::idle ? "state_change" : "xact_start",
                       to_seconds(recording.origin + tree.at));
}

Remedy cancel_waiter(const Recording& recording, const BlockingTree& tree, const Blocked& waiter) {
    Remedy remedy;
    remedy.keys = {"cancel_waiter"};
    remedy.title = fmt::format("cancel {} (pid {}), which frees the sessions queued behind it",
                               recording.statements[waiter.session.statement].outline.name(),
                               waiter.session.pid);
    remedy.statements = {signal_statement("pg_cancel_backend", recording, tree, waiter.session)};
    remedy.cost = "that statement fails, and must be run again";
    return remedy;
}

Remedy end_blocker(const Recording& recording, const BlockingTree& tree) {
    const Activity& root = tree.root.session;
    Remedy remedy;
    remedy.keys = {"end_blocker"};
    if (root.pid == 0) {
        remedy.title = "commit or roll back the prepared transaction";
        remedy.statements = {
            "SELECT gid, prepared, owner FROM pg_prepared_xacts ORDER BY prepared;"};
        remedy.cost = "a decision that belongs to its transaction manager";
        return remedy;
    }
    if (root.kind == Activity::Kind::background) {
        remedy.title = fmt::format("let the background process with pid {} finish", root.pid);
        remedy.cost = "time";
        return remedy;
    }
    remedy.title =
        fmt::format("have the owner of pid {} finish, or else end that session", root.pid);
    remedy.statements = {signal_statement("pg_terminate_backend", recording, tree, root)};
    remedy.cost = root.has_xid ? "its uncommitted changes are lost, for good"
                               : "its client loses the connection";
    remedy.cautions = {"it takes that session's role, or pg_signal_backend"};
    return remedy;
}

Remedy prevent_blocking(const BlockingTree& tree, bool has_queue) {
    Remedy remedy;
    remedy.keys = {"timeouts"};
    remedy.title = "set timeouts, so that one session cannot stop the others again";
    if (has_queue)
        remedy.steps.emplace_back("run DDL after SET lock_timeout = '1s', and retry it; pgcontend "
                                  "rehearse shows what a migration would block");
    remedy.steps.emplace_back(
        tree.root.session.state == Activity::State::idle
            ? "have the application release its session locks, or take them for one transaction; "
              "and set lock_timeout for those that wait"
        : tree.root.session.state == Activity::State::active
            ? "set statement_timeout for the blocker's role, or split its work into short "
              "transactions"
            : "set idle_in_transaction_session_timeout for the blocker's role");
    remedy.cost = "what passes a timeout fails";
    return remedy;
}

}

std::size_t Blocked::sessions_behind() const {
    std::size_t count = 0;
    for (const Blocked& child : blocks)
        count += child.pids.size() + child.sessions_behind();
    return count;
}

std::vector<BlockingTree> find_blocking(const Recording& recording, const Measures& measures) {
    std::map<std::pair<Pid, Duration>, BlockingTree> by_root;
    const std::size_t at_work = sessions_at_work(recording);
    std::size_t last_asked = 0;
    for (std::size_t number = 0; number < recording.samples.size(); ++number)
        if (!recording.samples[number].blockers.empty()) last_asked = number;

    for (std::size_t number = 0; number <= last_asked; ++number) {
        const Sample& sample = recording.samples[number];
        for (Blocked& root : Forest(sample).trees()) {
            BlockingTree tree{std::move(root), sample.at};
            const Activity& session = tree.root.session;
            tree.longest_wait = sample.at - earliest_wait(tree.root);
            tree.held = time_held(recording, number, session);
            // A root that we cannot see is a prepared transaction, or else has just left.
            if (tree.held == Duration::max())
                tree.held = session.pid == 0 ? tree.longest_wait : Duration{};
            const Duration lasted = time_it_lasted(recording, number, tree.root);
            tree.held += lasted;
            tree.longest_wait += lasted;

            const Activity& first = tree.root.blocks.front().session;
            const Activity* const at_end = recording.samples.back().find(first.pid);
            tree.is_current = number == last_asked && at_end != nullptr &&
                              at_end->query_start == first.query_start &&
                              waits_for_lock(recording, *at_end);

            const auto behind = static_cast<double>(tree.root.sessions_behind());
            const double share_of_watch =
                quotient(behind * to_seconds(std::min(tree.blocked_for(), sample.at + lasted)),
                         measures.sessions.active() * to_seconds(recording.length()));
            tree.is_aside = tree.blocked_for() >= long_hold &&
                            at_work > tree.root.sessions_behind() &&
                            waits_by_design(recording, tree.root, tree.root);
            tree.stops_the_server =
                tree.blocked_for() >= long_hold && !tree.is_aside &&
                (share_of_watch >= share_that_stops ||
                 (tree.is_current && behind >= share_that_stops * active_in(sample)));
            BlockingTree& kept = by_root[{session.pid, session.xact_start}];
            if (tree.stops_the_server || !kept.stops_the_server) kept = std::move(tree);
        }
    }

    std::vector<BlockingTree> trees;
    trees.reserve(by_root.size());
    for (auto& [root, tree] : by_root)
        trees.push_back(std::move(tree));
    std::ranges::stable_sort(trees, std::greater{}, [](const BlockingTree& tree) {
        return std::tuple(tree.stops_the_server, tree.stops_the_server && tree.is_current,
                          tree.blocked_for() *
                              static_cast<std::int64_t>(tree.root.sessions_behind()));
    });
    // Holders that take turns make trees that are all alike.
    const auto long_ones = std::ranges::count_if(
        trees, [](const BlockingTree& tree) { return tree.blocked_for() >= long_hold; });
    trees.resize(std::min(trees.size(), std::clamp<std::size_t>(long_ones, 1, most_trees)));
    return trees;
}

Recording without_asides(Recording recording, const std::vector<BlockingTree>& trees) {
    std::set<Pid> waiters;
    for (const BlockingTree& tree : trees)
        if (tree.is_aside) add_waiters(waiters, tree.root);
    for (Sample& sample : recording.samples) {
        std::erase_if(sample.sessions, [&](const Activity& session) {
            return waiters.contains(session.pid) && waits_for_lock(recording, session);
        });
        std::erase_if(sample.blockers,
                      [&](const auto& blocked) { return waiters.contains(blocked.first); });
    }
    return recording;
}

std::vector<Remedy> remedies_for(const Recording& recording, const BlockingTree& tree) {
    // Those behind a request for a table could go on without it, unlike those in a row's queue.
    const Blocked& first = tree.root.blocks.front();
    const bool has_queue = !first.blocks.empty() &&
                           recording.waits[first.session.wait] == "Lock:relation" &&
                           first.session.kind == Activity::Kind::client;
    std::vector<Remedy> remedies;
    if (tree.is_current && has_queue) remedies.push_back(cancel_waiter(recording, tree, first));
    if (tree.is_current) remedies.push_back(end_blocker(recording, tree));
    remedies.push_back(prevent_blocking(tree, has_queue));
    return remedies;
}

}
