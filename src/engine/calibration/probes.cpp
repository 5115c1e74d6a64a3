#include "probes.hpp"

#include "../native/signals.hpp"

#include "pgcontend/platform/platform.hpp"
#include "pgcontend/platform/random.hpp"
#include "pgcontend/process/data_directory.hpp"
#include "pgcontend/shmem/anonymous_memory.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include <unistd.h>

namespace pgcontend {
namespace {

using namespace std::chrono_literals;

constexpr Duration probe_time = 30ms;
// Long enough for two threads to be running together some of the time, even on a busy host.
constexpr Duration joint_probe_time = 150ms;
constexpr std::size_t least_trials = 20;

double ns_since(Instant start) {
    return static_cast<double>((now() - start).count());
}

double thread_cpu_ns() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

double lower_quartile(std::vector<double> times) {
    std::ranges::sort(times);
    return times.at(times.size() / 4);
}

// The time of one call of `operation`, of which a trial makes `calls`.
template <class Operation>
double time_of(int calls, Operation operation, Duration length = probe_time) {
    std::vector<double> trials;
    for (const Instant end = now() + length; now() < end || trials.size() < least_trials;) {
        const Instant start = now();
        for (int call = 0; call < calls; ++call)
            operation();
        trials.push_back(ns_since(start) / calls);
    }
    return lower_quartile(std::move(trials));
}

// A thread that cannot be bound runs its job all the same, since another may be waiting for it.
template <class Job>
auto start_on(Cpu cpu, Job job) {
    return std::async(std::launch::async, [cpu, job] {
        const std::error_code error = bind_to_cpus(calling_thread, {&cpu, 1});
        const auto result = job();
        if (error) throw std::system_error(error, "could not run on CPU " + std::to_string(cpu));
        return result;
    });
}

// Lookups in a private table, with unpredictable branches: roughly what a backend does.
class BackendLikeWork {
public:
    void operator()() {
        std::uint32_t& entry = table_[random_.below(entries)];
        if (entry % 4 == 0)
            entry += random_.below(entries);
        else
            ++entry;
    }

private:
    static constexpr std::uint32_t entries = 1 << 15;
    std::vector<std::uint32_t> table_ = std::vector<std::uint32_t>(entries);
    Random random_{1};
};

}

double time_atomic_update() {
    std::atomic<std::uint32_t> word = 0;
    return time_of(2000, [&] {
        std::uint32_t seen = word.load(std::memory_order_relaxed);
        word.compare_exchange_strong(seen, seen + 1);
    });
}

double time_pause() {
    return time_of(500, [] { native::pause(); });
}

double time_line_transfer(CpuPair cpus) {
    enum Turn : std::uint32_t { ping, pong, over };
    struct alignas(padded_line_bytes) {
        std::atomic<Turn> turn = ping;
    } line;
    const auto hand_over = [&line](Turn from, Turn to) {
        for (Turn seen = from; !line.turn.compare_exchange_strong(seen, to); seen = from)
            if (seen == over) return false;
        return true;
    };

    auto echo = start_on(cpus.second, [&] {
        while (hand_over(pong, ping)) {
        }
        return true;
    });
    auto round_trip = start_on(cpus.first, [&] {
        const double time = time_of(
            100, [&] { hand_over(ping, pong); }, joint_probe_time);
        line.turn = over;
        return time;
    });
    echo.get();
    return round_trip.get() / 2;
}

Races count_lost_races(CpuPair cpus, Duration work) {
    struct alignas(padded_line_bytes) {
        std::atomic<std::uint32_t> word = 0;
    } line;
    calibrate_compute();
    const Instant end = now() + joint_probe_time;
    const auto race = [&] {
        Random random(static_cast<std::uint64_t>(gettid()));
        std::array<double, 4> counts{};
        auto& [additions, retries, handovers, lost] = counts;
        for (std::uint32_t own = 0; static_cast<int>(additions) % 1024 != 0 || now() < end;
             ++additions) {
            std::uint32_t seen = line.word.load(std::memory_order_relaxed);
            const bool is_handover = seen != own;
            const double before = retries;
            while (!line.word.compare_exchange_strong(seen, seen + 1))
                ++retries;
            own = seen + 1;
            handovers += is_handover ? 1 : 0;
            lost += is_handover && retries > before ? 1 : 0;
            compute(Duration(random.below(2 * static_cast<std::uint32_t>(work.count()) + 1)));
        }
        return counts;
    };
    auto other = start_on(cpus.second, race);
    const auto [additions, retries, handovers, lost] = start_on(cpus.first, race).get();
    other.get();
    return {retries / std::max(additions, 1.0), lost / std::max(handovers, 1.0)};
}

WakeUp time_wake_up(CpuPair cpus, Duration asleep) {
    Channel channel{};
    open_channel(channel);
    std::atomic<Instant> resumed_at = never;
    std::atomic<bool> is_over = false;

    auto sleeper = start_on(cpus.second, [&] {
        std::vector<double> costs;
        while (!is_over) {
            const double before = thread_cpu_ns();
            const double start = thread_cpu_ns();
            park(channel);
            resumed_at = now();
            // Reading this clock is a system call, whose own cost must not count.
            costs.push_back(thread_cpu_ns() - start - (start - before));
        }
        return std::max(0.0, lower_quartile(std::move(costs)));
    });
    auto waker = start_on(cpus.first, [&] {
        std::vector<double> costs;
        std::vector<double> latencies;
        for (const Instant end = now() + joint_probe_time;
             now() < end || costs.size() < least_trials;) {
            for (const Instant due = now() + asleep; now() < due;)
                native::pause();
            const Instant start = now();
            unpark(channel);
            costs.push_back(ns_since(start));
            while (resumed_at.load() == never)
                native::pause();
            latencies.push_back(static_cast<double>((resumed_at.exchange(never) - start).count()));
        }
        is_over = true;
        unpark(channel);
        return WakeUp{lower_quartile(std::move(costs)), 0, lower_quartile(std::move(latencies))};
    });
    WakeUp wake_up = waker.get();
    wake_up.sleeper = sleeper.get();
    return wake_up;
}

MemoryCalls time_memory_calls() {
    // As many as a join over 100 partitions takes. Far fewer would stay in the core's cache.
    constexpr std::size_t pages = 400;
    const auto page_size = static_cast<std::size_t>(getpagesize());
    const auto map_and_touch = [&](std::size_t touched) {
        return time_of(1, [&] {
            const AnonymousMemory area(pages * page_size);
            for (std::size_t page = 0; page < touched; ++page)
                *static_cast<volatile std::byte*>(&area.memory()[page * page_size]) = {};
        });
    };
    const double one = map_and_touch(1);
    const double fault = std::max(0.0, map_and_touch(pages) - one) / (pages - 1);
    return {fault, std::max(0.0, one - fault) / 2};
}

FileCalls time_file_calls() {
    constexpr std::uint32_t files = 32;
    step::Seek seek{};
    seek.relation.count = files;
    Workload workload;
    workload.transactions.emplace_back().steps.emplace_back(seek);

    Signals signals; // So that an interruption cannot leave the files behind.
    const DataDirectory directory(Settings{}, workload);
    std::uint32_t next = 0;
    FileCalls calls{};
    calls.open = time_of(files, [&] { close(directory.open(next++ % files)); });
    const int file = directory.open(0);
    calls.seek = time_of(100, [file] { lseek(file, 0, SEEK_END); });
    close(file);
    if (signals.is_interrupted()) throw std::runtime_error("interrupted");
    return calls;
}

BusyCpus time_work_on(std::span<const Cpu> cpus) {
    std::vector<std::future<BusyCpus>> workers;
    for (const Cpu cpu : cpus)
        workers.push_back(start_on(cpu, [] {
            const Instant start = now();
            const double work = time_of(5000, BackendLikeWork(), joint_probe_time);
            return BusyCpus{work, thread_cpu_ns() / ns_since(start)};
        }));

    BusyCpus mean{};
    for (std::future<BusyCpus>& worker : workers) {
        const BusyCpus one = worker.get();
        mean.work += one.work / static_cast<double>(cpus.size());
        mean.share_given += one.share_given / static_cast<double>(cpus.size());
    }
    return mean;
}

}
