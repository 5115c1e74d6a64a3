#include "pgcontend/backend/cluster.hpp"

#include "pgcontend/lwlock/profiler.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::vector<Region> Cluster::plan(const Settings& settings, const Population& population) {
    return Cluster(settings, population, {}).layout_.regions();
}

std::size_t Cluster::bytes(const Settings& settings, const Population& population) {
    return Cluster(settings, population, {}).layout_.bytes();
}

std::size_t Cluster::tail_bytes(const Settings& settings, const Population& population) {
    return Cluster(settings, population, {}).layout_.tail_bytes();
}

Cluster::Cluster(const Settings& settings, const Population& population,
                 std::span<std::byte> memory)
    : settings_(settings), population_(population), layout_(memory),
      control_(layout_.take_one<Control>("backend_slots", {"the run's timetable"})),
      wait_slots_(layout_.take<WaitSlot>("backend_slots", population.backends,
                                         {"the backends' links in the queues of LWLocks"})),
      slots_(layout_.take<BackendSlot>("counters", population.backends)),
      group_counters_(layout_.take_rows<TransactionCounters>(
          "counters", population.backends, population.pooled ? population.groups : 1)),
      pooler_(layout_, population.pooled ? population.clients : 0),
      locks_(layout_, settings, population.backends),
      buffers_(layout_, settings, population.backends),
      xact_(layout_, population.backends, population.row_stamps),
      lwlock_sites_(layout_.take_rows<LWLockSite>(
          "counters", population.backends, settings.profile ? LWLockProfiler::most_sites : 0)) {
    ensure(memory.empty() || memory.size() >= layout_.bytes(), "the segment is too small");
}

void Cluster::initialize() {
    ensure(population_.backends <= settings_.max_backends(), "there are more backends than slots");
    for (WaitSlot& slot : wait_slots_)
        slot.open();
}

void Cluster::start(const Workload& workload, Duration warmup) {
    Timetable times{now(), never};
    if (warmup != until_told) times.measure_from = times.start + warmup;
    control_->measure_from.store(times.measure_from, relaxed);
    if (population_.pooled)
        for (std::uint32_t number = 0; number < population_.clients - population_.direct; ++number)
            pooler_.admit(Client::numbered(number, workload, times, settings_.seed));
    control_->start.store(times.start, releasing);
    for (WaitSlot& slot : wait_slots_)
        unpark(slot.latch);
}

void Cluster::resume_warmup() {
    control_->measure_from.store(never, relaxed);
    for (Slot slot = 0; slot < population_.backends; ++slot) {
        slots_[slot].counted_from = slots_[slot].counted_until = {};
        std::ranges::fill(group_counters_[slot], TransactionCounters{});
    }
}

std::optional<Duration> Cluster::time_left() const {
    const Instant until = timetable().measure_until;
    if (until == never) return std::nullopt;
    return std::max(until - now(), Duration::zero());
}

void Cluster::stop() {
    if (control_->stop.peek() == Instant{}) control_->stop.store(now(), relaxed);
    for (WaitSlot& slot : wait_slots_)
        slot.interrupt();
}

bool Cluster::await_start(Waiter& waiter) {
    control_->ready.fetch_add(1, releasing);
    for (; !waiter.is_interrupted(); waiter.wait())
        if (control_->start.load(acquiring) != Instant{}) return true;
    return false;
}

// A run that is given a time lasts that long, even if all its connections are idle.
void Cluster::await_end(Waiter& waiter) {
    const bool ends_by_itself = settings_.transactions != 0;
    if (control_->finished.fetch_add(1, relaxed) + 1 == population_.backends && ends_by_itself)
        stop();
    waiter.wait_until(never);
}

Timetable Cluster::timetable() const {
    Timetable times{control_->start.peek(), control_->measure_from.peek()};
    // An onlooker may be reading a damaged segment.
    if (settings_.time != Duration::zero() && times.measure_from != never)
        times.measure_until =
            Instant(wrapping_sum(times.measure_from.time_since_epoch(), settings_.time));
    return times;
}

Instant Cluster::stopped_at() const {
    const Instant stop = control_->stop.peek();
    return stop == Instant{} ? never : stop;
}

}
