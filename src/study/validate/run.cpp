// The model's part. It sees a curve's settings and its one-client throughput, and no other figure.
#include "rows.hpp"

#include "pgcontend/engine/model/model.hpp"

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

// A run for each number of clients, in ascending order, and after each the what-if's run.
Curve runs_of(const Validation& validation, const MeasuredCurve& curve) {
    Curve runs{curve.machine, {}};
    for (const MeasuredPoint& point : curve.points) {
        if (!runs.points.empty() && runs.points.back().clients == point.clients) continue;
        Settings settings = settings_at(validation.file, curve, point);
        curve.work.apply_to(settings);
        runs.points.push_back(settings);
        if (!curve.baseline) continue;
        validation.curves[*curve.baseline].work.apply_to(settings);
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
        point.tps_interval = results[run].prediction->tps_interval;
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

void solve_for_work(Validation& validation, const ValidationProgress& progress) {
    std::set<std::size_t> needed;
    for (std::size_t index = 0; index < validation.curves.size(); ++index)
        if (const MeasuredCurve& curve = validation.curves[index]; !curve.points.empty())
            needed.insert({index, curve.baseline.value_or(index)});

    std::size_t done = 0;
    in_batches({needed.begin(), needed.end()}, [&](std::span<const std::size_t> batch) {
        std::vector<Curve> trials;
        for (const std::size_t index : batch) {
            const MeasuredCurve& curve = validation.curves[index];
            trials.push_back({curve.machine, {curve.settings}});
            trials.back().points.front().single_client_tps = curve.single_client_tps;
        }
        const std::vector<SolvedWork> works = solve_work(trials);
        for (std::size_t i = 0; i < batch.size(); ++i)
            validation.curves[batch[i]].work = works[i];
        progress("curves prepared", done += batch.size(), needed.size());
    });
}

void run_validation(Validation& validation, const ValidationProgress& progress) {
    Indexes chosen;
    for (std::size_t index = 0; index < validation.curves.size(); ++index)
        if (!validation.curves[index].points.empty()) chosen.push_back(index);
    solve_for_work(validation, progress);
    predict_points(validation, chosen, progress);
}

}
