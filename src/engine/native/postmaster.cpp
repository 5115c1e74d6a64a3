// The postmaster never takes a latch or waits for a backend without a limit, since any backend may
// be killed or suspended at any instruction.
#include "pgcontend/engine/native/postmaster.hpp"

#include "../manifest.hpp"
#include "children.hpp"
#include "janitor.hpp"
#include "pgcontend/backend/backend.hpp"
#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/platform/platform.hpp"
#include "pgcontend/process/allocator.hpp"
#include "pgcontend/process/data_directory.hpp"
#include "pgcontend/shmem/segment.hpp"
#include "placement.hpp"
#include "room.hpp"
#include "signals.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The longest sleep. Each waking takes a core from a backend for a moment, so they are few.
constexpr Duration tick = 250ms;
// How long backends may keep the postmaster waiting while none of them gets anywhere.
constexpr Duration patience = 30s;
// The same when one is known to be suspended, or when the user has asked to stop.
constexpr Duration short_patience = 2s;

Segment create_segment(const Manifest& manifest, const std::string& name, Placement& placement) {
    for (const std::string& stale : remove_stale_segments())
        spdlog::info("removed the stale segment {}", stale);
    try {
        return {name, manifest.to_text(), Cluster::bytes(manifest.settings, manifest.population),
                [&](std::span<std::byte> mapping) { placement.request(mapping); },
                Cluster::tail_bytes(manifest.settings, manifest.population)};
    } catch (const NoRoom& error) {
        refuse_segment_size(manifest, error.what());
    }
}

class Postmaster {
public:
    Postmaster(const Manifest& manifest, const Workload& workload, const NativeOptions& options)
        : manifest_(manifest), workload_(workload), options_(options),
          placement_(manifest.settings),
          segment_(create_segment(manifest, options.segment_name, placement_)),
          cluster_(manifest.settings, manifest.population, segment_.body()),
          directory_(manifest.settings, workload), children_(manifest.population.backends) {}

    Result run() {
        placement_.settle(segment_.mapping());
        cluster_.initialize();
        cluster_.prewarm(workload_);
        calibrate_compute();
        fork_backends();
        await_ready();
        if (!interrupted()) {
            next_report_ = Clock::now() + manifest_.settings.warmup + options_.progress_interval;
            cluster_.start(workload_);
            segment_.publish();
            supervise();
            cluster_.stop();
            await_exits();
        }
        children_.kill_all();
        return result();
    }

private:
    bool interrupted() { return signals_.is_interrupted(); }

    void fork_backends() {
        for (std::uint32_t slot = 0; slot < manifest_.population.backends && !interrupted();
             ++slot) {
            const pid_t pid = children_.spawn([&] {
                segment_.disown();
                Signals::become_backend();
                Backend(cluster_, workload_, slot, {.directory = &directory_}).run();
            });
            cluster_.set_pid(slot, pid);
            placement_.bind(pid, slot);
        }
    }

    void await_ready() {
        const auto unready = [&] {
            return interrupted() ? 0 : manifest_.population.backends - cluster_.backends_ready();
        };
        if (!await_none(unready, 1ms)) fail(children_.straggler() + ", so the run cannot start");
    }

    void await_exits() {
        if (await_none([&] { return children_.alive(); }, tick)) return;
        if (!interrupted()) fail(children_.straggler() + ", so the run cannot end");
        notes_.push_back(children_.straggler() + ", and was killed");
    }

    // False if `remaining` stands still for too long on its way to zero.
    bool await_none(const std::function<std::uint32_t()>& remaining, Duration interval) {
        Duration stalled{};
        for (std::uint32_t left = remaining(); left > 0;) {
            if (stalled > (children_.any_suspended() || interrupted() ? short_patience : patience))
                return false;
            stalled += doze(interval);
            const std::uint32_t before = std::exchange(left, remaining());
            if (left != before) stalled = {};
        }
        return true;
    }

    // Returns when the time is up, every backend is done, or the user has had enough.
    void supervise() {
        Duration suspended{};
        while (children_.alive() > 0 && !interrupted()) {
            const std::optional<Duration> left = cluster_.time_left();
            const Duration until_report = report_progress();
            if (left && *left <= Duration::zero()) return;
            const Duration slept = doze(std::min({left.value_or(tick), until_report, tick}));

            // Without a time limit, nothing else would end the wait for a suspended backend.
            suspended = children_.any_suspended() ? suspended + slept : Duration::zero();
            if (!left && suspended > short_patience)
                fail(children_.straggler() + ", so the run cannot end");
        }
    }

    // Returns the time until the next report is due.
    Duration report_progress() {
        const Duration interval = options_.progress_interval;
        if (interval <= Duration::zero()) return tick;
        if (const auto overdue = Clock::now() - next_report_; overdue >= Duration::zero()) {
            Totals totals = cluster_.totals();
            options_.on_progress(reported_, totals);
            reported_ = std::move(totals);
            next_report_ += interval * (overdue / interval + 1);
        }
        return next_report_ - Clock::now();
    }

    // Sleeps until something happens, and deals with crashes. The time returned leaves out any that
    // the whole run spent suspended, as by Ctrl-Z.
    Duration doze(Duration limit) {
        const auto start = Clock::now();
        const bool children_changed = signals_.wait(limit);
        if (!segment_.is_whole())
            fail(fmt::format("/dev/shm/{} was truncated by another program", segment_.name()));
        if (const auto crash = children_changed ? children_.poll() : std::nullopt) {
            const bool whole_group_was_told = interrupted() && crash->signal == SIGTERM;
            if (!whole_group_was_told) fail(crash->cause);
            children_.kill_all();
        }
        return std::min<Duration>(Clock::now() - start, tick);
    }

    [[noreturn]] static void fail(const std::string& cause) {
        throw std::runtime_error(cause + "; all backends were terminated");
    }

    Result result() {
        Result result = manifest_.result(cluster_.totals());
        result.interrupted = interrupted();
        result.host = placement_.host();
        result.notes = placement_.notes();
        if (const auto busy = busy_backends(workload_, manifest_.population);
            busy > result.host->cores)
            result.notes.push_back(fmt::format(
                "more clients than cores ({} backends on {}), so waits include time without a CPU",
                busy, result.host->cores));
        for (std::string& caution : length_cautions(result))
            result.notes.push_back(std::move(caution));
        if (directory_.limit().is_cut_by_ulimit && result.totals.kernel.files.opens > 0)
            result.notes.push_back(fmt::format(
                "ulimit -n, not max_files_per_process, held each backend to {} open files",
                directory_.limit().open_files));
        result.notes.insert(result.notes.end(), notes_.begin(), notes_.end());
        return result;
    }

    const Manifest& manifest_;
    const Workload& workload_;
    const NativeOptions& options_;

    // Destroyed from the last up: backends end, the segment goes, and only then are signals let in.
    Signals signals_;
    Janitor janitor_;
    Placement placement_;
    Segment segment_;
    Cluster cluster_;
    DataDirectory directory_;
    Children children_;

    Clock::time_point next_report_;
    Totals reported_;
    std::vector<std::string> notes_;
};

}

void check_native(const Settings& settings) {
    Manifest::of(settings, load_workload(settings));
}

Result run_native(Settings settings, const NativeOptions& options) {
    if (settings.cold_run > Duration::zero())
        settings.refuse("cold_run", "only the model has cold backends; give --machine");
    if (settings.time == Duration::zero() && settings.transactions == 0)
        settings.time = default_native_time;
    if (missing_library(settings)) refuse_missing_library(settings);
    const Workload workload = load_workload(settings);
    const Manifest manifest = Manifest::of(settings, workload);
    return Postmaster(manifest, workload, options).run();
}

}
