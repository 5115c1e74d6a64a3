#include "quiet_time.hpp"

#include "pgcontend/workload/mix.hpp"

namespace pgcontend {
namespace {

using namespace std::chrono_literals;

constexpr double least_seconds_between_jobs = 0.2;
constexpr double least_rarity_of_a_job = 200; // Beside the busiest group.
constexpr Duration longer_than_any_run = 24h;

constexpr double rounds_to_calm_down = 2;
constexpr std::uint64_t effort_to_calm_down = 150'000;
constexpr double least_share_of_the_quiet_rate = 0.9;

// Zero for clients that never pause.
double seconds_between_requests(const ClientGroup& group) {
    if (group.mix.empty()) return HUGE_VAL;
    return group.rate > 0 ? 1 / group.rate : to_seconds(group.think_time) / group.clients;
}

std::vector<bool> rare_groups(const Workload& workload) {
    double busiest = HUGE_VAL;
    for (const ClientGroup& group : workload.groups)
        busiest = std::min(busiest, seconds_between_requests(group));
    const double least = std::max(least_seconds_between_jobs, least_rarity_of_a_job * busiest);
    std::vector<bool> is_rare;
    for (const ClientGroup& group : workload.groups)
        is_rare.push_back(!group.mix.empty() && seconds_between_requests(group) >= least);
    return is_rare;
}

}

Stretch& Stretch::operator+=(const Stretch& other) {
    totals += other.totals;
    std::ranges::transform(activities, other.activities, activities.begin(), std::plus{});
    retries += other.retries;
    return *this;
}

QuietTime::QuietTime(ModelledCluster& model, const Workload& workload, bool may_skip)
    : model_(model), held_since_(model.machine.now()) {
    // A pooled client has no backend of its own to hold back.
    if (!may_skip || model.population.pooled) return;
    std::vector<bool> is_rare = rare_groups(workload);
    // A leak has no quiet state.
    if (std::ranges::count(is_rare, true) == 0 ||
        std::ranges::any_of(leaks_in(workload), &Leak::piles_up))
        return;
    for (Slot slot = 0; slot < model.population.backends; ++slot)
        if (is_rare[Client::numbered(slot, workload, {}, 0).group])
            job_backends_.push_back(&model.backends[slot]);
    if (job_backends_.empty()) return;
    is_rare_ = std::move(is_rare);
    shift_jobs(longer_than_any_run);
}

void QuietTime::release_jobs(const Series& measured) {
    if (measured.rate() > 0)
        quiet_ = {measured,
                  {model_.cluster.totals(), model_.machine.activities(), model_.machine.retries()}};
    shift_jobs(model_.machine.now() - held_since_ - longer_than_any_run);
}

void QuietTime::skip_if_calm(const Sample& latest, double round, Duration limit) {
    if (!quiet_) return;
    double jobs = 0;
    for (const Backend* backend : job_backends_)
        jobs += backend->progress();
    const std::optional<Instant> next = next_job();
    const auto ended = static_cast<std::uint64_t>(jobs);
    if (std::exchange(jobs_seen_, ended) != ended || !next || !calm_) {
        calm_.emplace(latest);
        return;
    }
    calm_->add(latest);
    if (calm_->effort() < effort_to_calm_down ||
        calm_->transactions() < rounds_to_calm_down * round ||
        latest.oldest_due < calm_->first().time)
        return;

    const Duration length = quiet_->series.time();
    const double quiet_rate = quiet_->series.transactions() / to_seconds(length);
    const double rate = calm_->transactions() / to_seconds(calm_->time());
    calm_.emplace(latest);
    const std::int64_t copies = std::min<Duration>(*next - latest.time, limit) / length;
    if (rate < least_share_of_the_quiet_rate * quiet_rate || copies <= 0) return;
    shift_jobs(-copies * length);
    skipped_ += copies;
}

Sample QuietTime::restored(Sample sample) const {
    if (!quiet_) return sample;
    const Series& quiet = quiet_->series;
    const Duration time = skipped_ * quiet.time();
    sample.time += time;
    if (sample.oldest_due != never) sample.oldest_due += time;
    const auto copies = static_cast<double>(skipped_);
    sample.progress += copies * quiet.transactions();
    sample.failed += copies * (quiet.last().failed - quiet.first().failed);
    return sample;
}

Stretch QuietTime::restored(Stretch simulated) const {
    if (!quiet_) return simulated;
    Stretch copies = quiet_->counted;
    for (std::int64_t left = skipped_; left > 0; left /= 2) {
        if (left % 2 == 1) simulated += copies;
        if (left > 1) copies += Stretch(copies);
    }
    return simulated;
}

double QuietTime::relative_error() const {
    return quiet_ && skipped_ > 0 ? quiet_->series.relative_error().value_or(0) : 0;
}

// Nothing while one is running.
std::optional<Instant> QuietTime::next_job() const {
    Instant next = never;
    for (const Backend* backend : job_backends_) {
        const std::optional<Instant> request = backend->awaited_request();
        if (!request) return std::nullopt;
        next = std::min(next, *request);
    }
    return next;
}

void QuietTime::shift_jobs(Duration time) {
    for (Backend* backend : job_backends_)
        backend->shift_requests(time);
}

}
