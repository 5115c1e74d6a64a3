#include "stalls.hpp"

#include <utility>

namespace pgcontend::rehearse {

StallCounter::StallCounter(const Settings& settings, const Workload& workload, Instant start,
                           Timeline& timeline)
    : workload_(workload), start_(start), is_pooled_(settings.pool_size != 0), timeline_(timeline) {
    for (std::uint32_t number = 0; number < workload.clients(); ++number)
        if (const Client client = Client::numbered(number, workload, {start, start}, settings.seed);
            !workload.groups[client.group].once)
            connections_.push_back({client});
}

void StallCounter::begin(const Client& client, const Transaction& transaction, Duration time) {
    Connection& connection = connections_[client.number];
    if (connection.begun) return; // A retry.
    connection.client = client;
    connection.transaction = &transaction;
    connection.begun = time;
    connection.is_late = connection.is_behind || was_kept_at_pooler(connection);
}

bool StallCounter::was_kept_at_pooler(const Connection& connection) const {
    // Longer than a backend that was free takes to wake.
    constexpr Duration least_stall = std::chrono::milliseconds(1);
    const Duration sent = std::max(due_of(connection), connection.free_since);
    return is_pooled_ && *connection.begun > sent + least_stall &&
           (lock_waiters_ > 0 || sent <= last_wait_end_);
}

void StallCounter::begin_wait(std::uint32_t client, std::size_t statement, Duration time) {
    connections_[client].waiting_since = time;
    connections_[client].waiting_for = statement;
    if (!is_held_up()) pooler_blame_ = {{}, statement};
    ++lock_waiters_;
}

void StallCounter::end_wait(std::uint32_t client, Duration time) {
    Connection& connection = connections_[client];
    const std::optional<Duration> since = std::exchange(connection.waiting_since, {});
    if (!since) return;
    --lock_waiters_;
    last_wait_end_ = time;
    connection.waited = connection.waited.value_or(Duration()) + time - *since;
    queues_.add(&Sample::on_locks, *since, time);
    const Blame blame{time - *since, connection.waiting_for};
    if (!connection.blame || blame.wait > connection.blame->wait) connection.blame = blame;
    if (blame.wait > pooler_blame_.wait) pooler_blame_ = blame;
}

// The skip lies in the second half of the sleep, by when those who will wait for it have come.
void StallCounter::skip(Duration time, Duration simulated, SkippedWork skipped) {
    skips_.push_back({time + simulated / 2, time + simulated * 9 / 10, skipped});
}

Duration StallCounter::unskipped(Duration time) const {
    Duration whole = time;
    for (const Skip& skip : skips_)
        if (skip.until <= time) whole += skip.work.time;
    return whole;
}

void StallCounter::end(const Client& client, bool has_finished, Duration time) {
    Connection& connection = connections_[client.number];
    const bool was_held_up = connection.is_late || connection.waited;
    if (was_held_up) count(connection, *connection.begun, has_finished);
    clients_behind_ -= connection.is_behind ? 1 : 0;
    const bool is_behind = was_held_up && client.due - start_ < time;
    connection = {client, time, is_behind, connection.transaction,
                  is_behind ? connection.blame : std::nullopt};
    clients_behind_ += connection.is_behind ? 1 : 0;
}

void StallCounter::close(Duration time) {
    for (Connection& connection : connections_) {
        connection.begun = time;
        if (connection.client.due == never ||
            !(connection.is_behind || was_kept_at_pooler(connection)))
            continue;
        for (; due_of(connection) < time; connection.free_since = time) {
            count(connection, time, false);
            connection.client.schedule_next(workload_, start_ + time);
        }
    }
    queues_.summarize(timeline_);
}

void StallCounter::count(const Connection& connection, Duration begun, bool has_finished) {
    const Duration due = due_of(connection);
    const Duration sent = is_pooled_ ? std::max(due, connection.free_since) : begun;
    queues_.add(&Sample::at_clients, due, sent);
    queues_.add(&Sample::at_pooler, sent, begun);

    Duration stall = begun - due + connection.waited.value_or(Duration());
    Stalls& stalls = timeline_.stalls;
    const Duration end = due + stall;
    stalls.last_end = std::max(stalls.last_end, end);
    for (const Skip& skip : skips_)
        if (skip.work.stalls && due <= skip.from && skip.until <= end) {
            stall += skip.work.time;
            stalls.is_abridged = true;
        }
    ++stalls.queries;
    if (!has_finished) ++stalls.unfinished;
    stalls.total_seconds += to_seconds(stall);
    if (!timeline_.statements.empty() && connection.transaction != nullptr) {
        // A short wait of its own does not explain a long time at the pooler.
        const bool is_own =
            connection.blame && (!is_pooled_ || 2 * connection.blame->wait >= end - due);
        const Transaction& transaction = *connection.transaction;
        StatementFate::Stalled& stalled =
            timeline_.statements[is_own ? connection.blame->statement : pooler_blame_.statement]
                .stalled[transaction.script.empty() ? transaction.name : transaction.script];
        ++stalled.queries;
        stalled.longest = std::max(stalled.longest, stall);
    }
    if (stall <= stalls.longest) return;
    stalls.longest = stall;
    stalls.longest_from = due;
}

}
