#pragma once

#include "modelled_cluster.hpp"
#include "sample.hpp"

namespace pgcontend {

// What a stretch of a run counted.
struct Stretch {
    Totals totals;
    ModelledMachine::Activities activities{};
    std::uint64_t retries = 0;

    Stretch& operator+=(const Stretch& other);
};

// Skips the time between rare jobs, in which only the busy clients run. That time is simulated
// once, with the jobs held back. After that, whenever the server has got over a job, the next is
// brought forward by a whole number of such stretches, and they are counted as if they had run.
class QuietTime {
public:
    // Holds back the rare groups, if there are any. Call it before the backends are launched.
    QuietTime(ModelledCluster& model, const Workload& workload, bool may_skip);

    // By group. Empty if nothing will be skipped.
    const std::vector<bool>& held_groups() const { return is_rare_; }
    // The measurement so far is the quiet stretch. The jobs' clients now begin.
    void release_jobs(const Series& measured);

    // Call it at every look. It skips ahead, by at most `limit`, if the server is as it was in the
    // quiet stretch.
    void skip_if_calm(const Sample& latest, double round, Duration limit);
    void forget_skips() { skipped_ = 0; }

    // With the skipped time put back.
    Sample restored(Sample sample) const;
    Stretch restored(Stretch simulated) const;
    // Of the quiet stretch's rate, which every copy of it shares.
    double relative_error() const;

private:
    struct QuietStretch {
        Series series;
        Stretch counted;
    };

    std::optional<Instant> next_job() const;
    void shift_jobs(Duration time);

    ModelledCluster& model_;
    std::vector<bool> is_rare_;
    std::vector<Backend*> job_backends_;
    Instant held_since_;

    std::optional<QuietStretch> quiet_;
    std::optional<Series> calm_; // Since a job was last seen.
    std::uint64_t jobs_seen_ = 0;
    std::int64_t skipped_ = 0; // Copies of the quiet stretch.
};

}
