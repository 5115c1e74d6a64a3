#include "pgcontend/backend/backend.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

Backend::Backend(Cluster& cluster, const Workload& workload, Slot slot, Inheritance inheritance)
    : cluster_(cluster), workload_(workload), listener_(inheritance.listener),
      own_(cluster.slot(slot)), own_client_(cluster.population().client_of(slot)),
      session_(cluster, slot), interpreter_(cluster, workload, session_, inheritance) {
    if (listener_ != nullptr)
        waiter_.on_wait = [this](WaitEvent event, bool is_waiting) {
            listener_->on_wait(waiter_.slot(), event, is_waiting);
        };
}

void Backend::prewarm(std::span<const std::uint32_t> working_tenants) {
    const std::array own{workload_.tenants.of_client(own_client_.value_or(0))};
    for (const std::uint32_t tenant : own_client_ ? own : working_tenants)
        if (!interpreter_.open_files(tenant)) return;
}

void Backend::stall_lock_partition(std::uint32_t partition, Duration time) {
    const LWLockGuard guard =
        cluster_.locks().table.partition_locks().hold(waiter_, partition, LWLockMode::exclusive);
    sleep(time);
}

void Backend::run(std::function<void()> on_restart) {
    on_restart_ = std::move(on_restart);
    if (cluster_.await_start(waiter_)) {
        times_ = cluster_.timetable();
        times_.start = time_ = now();
        restart_counters();

        std::optional<Client> client;
        if (own_client_) {
            client = Client::numbered(*own_client_, workload_, times_, cluster_.settings().seed);
            own_.group = client->group;
            if (workload_.groups[client->group].once) interpreter_.forgo_work();
        }
        do
            client = next_client(client);
        while (client && serve(*client));

        interpreter_.disconnect();
        own_.state = BackendState::idle;
        cluster_.await_end(waiter_);
        read_timetable();
        publish_counters(now(), true);
    }
    own_.state = BackendState::stopped;
}

std::optional<Client> Backend::next_client(const std::optional<Client>& served) {
    own_.state = BackendState::idle;
    std::optional<Client> client = served;
    if (!own_client_)
        client = cluster_.pooler().exchange(waiter_, served);
    else if (!client || client->due <= time_) // The common case spares a reading of the clock.
        return client;
    else if (client->due == never || !await_request(*client))
        return std::nullopt;
    time_ = now();
    return client;
}

void Backend::shift_requests(Duration time) {
    shift_ += time;
    waiter_.wake(waiter_.slot());
}

bool Backend::await_request(Client& client) {
    while (!waiter_.is_interrupted()) {
        client.due += std::exchange(shift_, {});
        if (now() >= client.due) return true;
        awaited_request_ = client.due;
        waiter_.wait(client.due);
        awaited_request_.reset();
    }
    return false;
}

bool Backend::serve(Client& client) {
    const std::uint64_t quota = cluster_.settings().transactions;
    const Instant begin = time_;
    if (begin >= times_.measure_until) return false;
    own_.state = BackendState::active;
    own_.group = client.group;
    due_ = client.due;
    // A transaction that straddles the end of warm-up is counted whole, or not at all.
    if (own_.counted_from == Instant{}) counted_from_ = std::min(begin, counted_from_);

    const Outcome outcome = attempt(client);
    constexpr Duration longest_forgiven = std::chrono::milliseconds(50);
    const bool is_forgiven =
        client.due < forgiven_until_ && now() < forgiven_until_ + longest_forgiven;
    if (outcome.interrupted) {
        own_.kernel.transactions += interpreter_.progress();
        if (is_forgiven) {
            time_ = now();
            restart_counters();
        }
        if (listener_ != nullptr) {
            client.schedule_next(workload_, now());
            listener_->on_served(waiter_.slot(), client);
        }
        return false;
    }

    ++ended_;
    failed_ += outcome.failure ? 1 : 0;
    charge(Work::transaction);
    await_client();
    time_ = now();
    read_timetable();
    if (is_forgiven || (quota != 0 ? begin : time_) < times_.measure_from) {
        restart_counters();
    } else {
        ++client.counted;
        ++own_.kernel.transactions;
        if (time_ <= times_.measure_until) record(client, outcome, time_);
        publish_counters(time_, false);
    }

    if ((quota != 0 && client.counted == quota) ||
        (outcome.failure && workload_.groups[client.group].once))
        client.due = never;
    else
        do
            client.schedule_next(workload_, time_);
        while (client.due < forgiven_until_);
    if (listener_ != nullptr) listener_->on_served(waiter_.slot(), client);
    return true;
}

const Transaction* Backend::plan_for(const Transaction* chosen) {
    if (stale_plans_.empty()) [[likely]]
        return chosen;
    const auto stale = stale_plans_.extract(chosen);
    return stale ? stale.mapped() : chosen;
}

// As in pgbench, a retry draws the same keys.
Outcome Backend::attempt(Client& client) {
    const ClientGroup& group = workload_.groups[client.group];
    const Transaction& transaction = *plan_for(&client.choose(workload_));
    const std::uint32_t retries =
        group.retries > 0 || group.once ? group.retries : cluster_.settings().max_tries - 1;
    interpreter_.serve_client(client.number);
    const Random first = client.random;
    for (client.attempt = 1;; ++client.attempt, client.random = first) {
        LockTimeouts& timeouts = session_.locks.timeouts();
        timeouts.lock = group.lock_timeout.value_or(cluster_.settings().lock_timeout);
        timeouts.until = never;
        if (listener_ != nullptr) listener_->on_begin(waiter_.slot(), client, transaction);
        Outcome outcome = interpreter_.execute(transaction, client.random, client.tenant);
        if (client.attempt > retries ||
            (outcome.failure != Failure::deadlock && outcome.failure != Failure::lock_timeout))
            return outcome;
        ++own_.kernel.xact.retries;
        if (!waiter_.wait_until(now() + group.retry_pause))
            return {.failure = {}, .interrupted = true, .locks = {}};
    }
}

void Backend::record(const Client& client, const Outcome& outcome, Instant end) {
    own_.counted_from = counted_from_;
    own_.counted_until = end;

    TransactionCounters& counters = cluster_.counters(waiter_.slot(), client.group);
    if (outcome.failure) {
        ++counters.failures[static_cast<std::size_t>(*outcome.failure)];
        return;
    }
    ++counters.commits;
    counters.relation_locks += outcome.locks.relation_locks;
    counters.fastpath_locks += outcome.locks.fastpath_locks;
    counters.buffer_accesses += outcome.buffer_accesses;
    counters.latency.record(end - client.due);
}

// An engine may end warm-up when it sees fit, and go back to it.
void Backend::read_timetable() {
    const Instant known = std::exchange(times_, cluster_.timetable()).measure_from;
    if (known == never) counted_from_ = std::min(counted_from_, times_.measure_from);
}

void Backend::restart_counters() {
    own_.kernel = {};
    if (session_.profiler) session_.profiler->restart();
    cluster_.locks().table.partition_locks().reset_counters(waiter_.slot());
    cluster_.buffers().mapping.partition_locks().reset_counters(waiter_.slot());
    counted_from_ = std::max(time_, times_.measure_from);
    memory_before_ = interpreter_.memory().usage();
    if (on_restart_) on_restart_();
}

void Backend::publish_counters(Instant time, bool is_last) {
    own_.kernel.elapsed = std::max(time - counted_from_, Duration::zero());
    // It takes a system call, which would show in a short transaction.
    constexpr Duration between_readings = std::chrono::milliseconds(100);
    if (is_last || time - memory_read_at_ > between_readings) {
        const MemoryUsage usage = interpreter_.memory().usage();
        own_.kernel.page_faults = usage.page_faults - memory_before_.page_faults;
        own_.kernel.heap = usage.heap.since(memory_before_.heap);
        memory_read_at_ = time;
    }
}

}
