// The model's part. It sees a curve's settings and its one-client throughput, and no other figure.
#include "rows.hpp"

#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/engine/single_client.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <thread>

namespace pgcontend {
namespace {

using Indexes = std::vector<std::size_t>;

// Enough curves at a time to keep the host's cores busy, and few enough to keep memory flat.
template <class Action>
void in_batches(const Indexes& curves, const Action& action) {
    const std::size_t size = std::max(16U, std::thread::hardware_concurrency());
    for (std::size_t first = 0; first < curves.size(); first += size)
        action(std::span(curves).subspan(first, std::min(size, curves.size() - first)));
}

void solve_for_work(Validation& validation, const Indexes& curves,
                    const ValidationProgress& progress) {
    std::size_t done = 0;
    in_batches(curves, [&](std::span<const std::size_t> batch) {
        std::vector<Curve> trials;
        for (const std::size_t index : batch)
            trials.push_back(
                {validation.curves[index].machine, {validation.curves[index].settings}});
        const std::vector<Duration> bare_times = predict_bare_time(trials);
        for (std::size_t i = 0; i < batch.size(); ++i) {
            MeasuredCurve& curve = validation.curves[batch[i]];
            const Duration work = work_left_by(bare_times[i], curve.single_client_tps);
            curve.work_is_clamped = work < Duration::zero();
            curve.work = std::max(work, Duration::zero());
        }
        progress("curves prepared", done += batch.size(), curves.size());
    });
}

// A run for each number of clients, in ascending order, and after each the what-if's run.
Curve runs_of(const Validation& validation, const MeasuredCurve& curve) {
    Curve runs{curve.machine, {}};
    for (const MeasuredPoint& point : curve.points) {
        if (!runs.points.empty() && runs.points.back().clients == point.clients) continue;
        Settings settings = settings_at(validation.file, curve, point);
        settings.work_per_transaction = curve.work;
        runs.points.push_back(settings);
        if (!curve.baseline) continue;
        settings.work_per_transaction = validation.curves[*curve.baseline].work;
        runs.points.push_back(settings);
    }
    return runs;
}

void record(MeasuredCurve& curve, const Curve& runs, const std::vector<Result>& results) {
    std::size_t run = 0;
    for (MeasuredPoint& point : curve.points) {
        while (runs.points[run].clients != point.clients)
            ++run;
        point.predicted_tps = results[run].tps();
        if (curve.baseline) point.what_if_tps = results[run + 1].tps();
    }
}

void predict_points(Validation& validation, const Indexes& curves,
                    const ValidationProgress& progress) {
    std::size_t total = 0;
    for (const std::size_t index : curves)
        total += validation.curves[index].points.size();

    std::size_t done = 0;
    in_batches(curves, [&](std::span<const std::size_t> batch) {
        std::vector<Curve> runs;
        std::size_t points = 0;
        for (const std::size_t index : batch) {
            runs.push_back(runs_of(validation, validation.curves[index]));
            points += validation.curves[index].points.size();
        }
        const auto results =
            predict(runs, {.on_simulation = [&](std::size_t finished, std::size_t all) {
                        progress("points predicted", done + points * finished / all, total);
                    }});
        for (std::size_t i = 0; i < batch.size(); ++i)
            record(validation.curves[batch[i]], runs[i], results[i]);
        done += points;
    });
}

}

void run_validation(Validation& validation, const ValidationProgress& progress) {
    Indexes chosen;
    std::set<std::size_t> with_baselines;
    for (std::size_t index = 0; index < validation.curves.size(); ++index) {
        const MeasuredCurve& curve = validation.curves[index];
        if (curve.points.empty()) continue;
        chosen.push_back(index);
        with_baselines.insert({index, curve.baseline.value_or(index)});
    }
    solve_for_work(validation, {with_baselines.begin(), with_baselines.end()}, progress);
    predict_points(validation, chosen, progress);
}

}
