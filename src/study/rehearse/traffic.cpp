#include "traffic.hpp"

namespace pgcontend::rehearse {

Traffic::Traffic(Stage& stage, const Population& population)
    : stage_(stage), is_pooled_(population.pooled) {
    for (const ClientGroup& group : stage.workload.groups)
        group_names_.push_back(stage.watcher.add_name(group.name));
    for (Slot slot = 0; slot < population.backends; ++slot)
        free_servers_.push_back(&servers_.emplace_back(stage, slot));

    const Timetable times{WaitScheduler::epoch, WaitScheduler::epoch};
    for (std::uint32_t number = 0; number < population.clients; ++number) {
        const Client client =
            Client::numbered(number, stage.workload, times, stage.cluster.settings().seed);
        if (client.due == never) continue;
        Connection& connection = connections_.emplace_back();
        connection.client = client;
        if (!is_pooled_) connection.server = &servers_[number];
        stage.scheduler.spawn([this, &connection] { run(connection); });
    }
}

void Traffic::stop() {
    pooler_queue_.clear();
    for (Connection& connection : connections_)
        unpark(connection.channel);
}

void Traffic::run(Connection& connection) {
    Client& client = connection.client;
    while (!stage_.is_over()) {
        if (client.due > now()) {
            park(connection.channel, client.due);
            continue;
        }
        const bool was_held_up = query(connection);
        client.schedule_next(stage_.workload, now());
        clients_behind_ -= connection.is_behind;
        connection.is_behind = was_held_up && client.due < now();
        clients_behind_ += connection.is_behind;
    }

    for (; connection.is_behind && client.due - WaitScheduler::epoch < stage_.end;
         client.schedule_next(stage_.workload, now())) {
        const Duration due = client.due - WaitScheduler::epoch;
        queues_.add(&Sample::at_clients, due, stage_.end);
        count_stall(due, stage_.end - due, false);
    }
    if (!is_pooled_) connection.server->interpreter.disconnect();
}

bool Traffic::query(Connection& connection) {
    const Duration due = connection.client.due - WaitScheduler::epoch;
    const Duration sent = stage_.time();
    if (is_pooled_) borrow_server(connection);
    const Duration begun = stage_.time();
    const bool is_late =
        connection.is_behind || (begun > sent && (lock_waiters_ > 0 || sent <= last_wait_end_));

    std::optional<Duration> waited;
    bool has_finished = false;
    if (connection.server != nullptr) {
        has_finished = execute(connection.client, *connection.server);
        waited = std::exchange(connection.server->waited, std::nullopt);
        if (is_pooled_) return_server(connection);
    }
    if (!is_late && !waited) return false;

    queues_.add(&Sample::at_clients, due, sent);
    queues_.add(&Sample::at_pooler, sent, begun);
    count_stall(due, begun - due + waited.value_or(Duration::zero()), has_finished);
    return true;
}

bool Traffic::execute(Client& client, Server& server) {
    stage_.watcher.set_name(server.session.waiter.slot(), group_names_[client.group]);
    const Transaction& transaction = client.choose(stage_.workload);
    const Outcome outcome = server.interpreter.execute(transaction, client.random, client.tenant);
    steps_ += transaction.steps.size() + 1;
    stage_.has_changed = true;

    const bool was_waiting = server.waiting_since.has_value();
    if (was_waiting) end_wait(server);
    if (stage_.is_over()) return false;
    if (outcome.failure)
        ++stage_.timeline
              .failures[std::string(failure_texts[static_cast<std::size_t>(*outcome.failure)].key)];
    else
        ++stage_.timeline.queries;
    // A deadlock between two upgrades is found at once, with no wait to say which lock it was.
    if (outcome.failure == Failure::deadlock)
        stage_.watcher.record({.time = stage_.time(),
                               .kind = Event::Kind::deadlock,
                               .who = stage_.workload.groups[client.group].name,
                               .target = was_waiting ? stage_.watcher.describe(server.awaited) : "",
                               .mode = server.mode});
    sleep(round_trip);
    return true;
}

void Traffic::borrow_server(Connection& connection) {
    if (free_servers_.empty()) {
        pooler_queue_.push_back(&connection);
        park(connection.channel);
    } else {
        connection.server = free_servers_.back();
        free_servers_.pop_back();
    }
}

void Traffic::return_server(Connection& connection) {
    Server* const server = std::exchange(connection.server, nullptr);
    if (pooler_queue_.empty()) return free_servers_.push_back(server);
    pooler_queue_.front()->server = server;
    unpark(pooler_queue_.front()->channel);
    pooler_queue_.pop_front();
}

void Traffic::notice_wait(Slot slot) {
    Server& server = servers_[slot];
    const Lock* const lock = stage_.watcher.awaited_by(slot);
    if (lock == nullptr) {
        if (server.waiting_since) end_wait(server);
        return;
    }
    stage_.has_changed = true; // Its deadlock check may have reordered the queue.
    if (server.waiting_since) return;
    server.waiting_since = stage_.time();
    server.awaited = lock->tag.get();
    server.mode = stage_.watcher.mode_awaited_by(slot);
    ++lock_waiters_;
}

void Traffic::end_wait(Server& server) {
    const Duration since = *std::exchange(server.waiting_since, std::nullopt);
    last_wait_end_ = stage_.time();
    server.waited = server.waited.value_or(Duration::zero()) + last_wait_end_ - since;
    queues_.add(&Sample::on_locks, since, last_wait_end_);
    --lock_waiters_;
    stage_.has_changed = true;
}

void Traffic::count_stall(Duration due, Duration stall, bool has_finished) {
    Stalls& stalls = stage_.timeline.stalls;
    ++stalls.queries;
    if (!has_finished) ++stalls.unfinished;
    stalls.total_seconds += to_seconds(stall);
    stalls.last_end = std::max(stalls.last_end, due + stall);
    if (stall <= stalls.longest) return;
    stalls.longest = stall;
    stalls.longest_from = due;
}

}
