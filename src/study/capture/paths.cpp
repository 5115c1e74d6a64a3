#include "paths.hpp"

#include "pgcontend/config/input_error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pgcontend::capture {
namespace {

constexpr std::size_t max_paths = 32;
constexpr std::size_t max_starts = 256; // For each path.
constexpr std::size_t dry_runs = 10'000;
constexpr std::size_t live_runs = 1000;
constexpr std::size_t fewest_runs = 20;
constexpr auto time_to_survey = std::chrono::seconds(5);
constexpr auto time_to_average = std::chrono::seconds(1);

bool has_branches(const Script& script) {
    return std::ranges::count(script.commands, sql::Command::Kind::if_, &sql::Command::kind) > 0;
}

}

server::Execution PathRunner::run(server::Probe& probe, server::Pass pass,
                                  server::Planning planning) {
    if (!branches_) return probe.run(starts_[runs_++ % starts_.size()], pass, planning);
    // A path that is as common as it was is missed in this many runs once in 20,000 times.
    for (auto tries = std::llround(std::ceil(10 / share)); tries > 0; --tries) {
        sql::Client client = starts_[runs_++ % starts_.size()];
        server::Execution execution = probe.run(client, pass, planning);
        if (client.path() == path_) return execution;
    }
    throw Lost{};
}

void PathRunner::average_sleeps(std::vector<server::Execution>& samples) const {
    std::map<std::size_t, std::vector<Duration>> sleeps; // By command.
    for (const server::Execution& sample : samples)
        for (std::size_t command = 0; command < sample.size(); ++command)
            if (sample[command].sleep > Duration::zero()) sleeps[command];
    if (sleeps.empty()) return;
    for (auto& [command, times] : sleeps)
        for (const server::Execution& sample : samples)
            times.push_back(sample[command].sleep);

    // Where the server's answers set variables, a dry run would keep repeating the last of them.
    sql::Client client = starts_.front();
    const bool can_run_dry = std::ranges::none_of(client.variables(), [&](const auto& variable) {
        return client.is_from_outside(variable.first);
    });
    const auto deadline = std::chrono::steady_clock::now() + time_to_average;
    try {
        for (std::size_t run = 0;
             can_run_dry && run < dry_runs && std::chrono::steady_clock::now() < deadline; ++run) {
            std::map<std::size_t, Duration> slept;
            client.run([&](const sql::Action& action) { slept[action.index] = action.sleep; });
            if (!is_taken_by(client)) continue;
            for (auto& [command, times] : sleeps)
                times.push_back(slept[command]);
        }
    } catch (const InputError&) {
        // The script needs the server after all, so the runs so far must do.
    }

    for (const auto& [command, times] : sleeps) {
        const Duration mean = std::reduce(times.begin(), times.end()) / std::ssize(times);
        double squares = 0;
        for (const Duration time : times)
            squares += std::pow(to_seconds(time - mean), 2);
        const double deviation = std::sqrt(squares / static_cast<double>(times.size()));
        const double varies = deviation < to_seconds(mean) ? deviation / to_seconds(mean) : 1;
        for (server::Execution& sample : samples) {
            sample[command].sleep = mean;
            sample[command].sleep_varies = std::round(varies * 100) / 100;
        }
    }
}

PathRunner PathRunner::prepared() const {
    PathRunner twin = *this;
    for (sql::Client& client : twin.starts_)
        client.set_mode(sql::QueryMode::prepared);
    return twin;
}

bool needs_server_to_branch(const Script& script) {
    return has_branches(script) &&
           std::ranges::any_of(script.commands, [](const sql::Command& command) {
               return command.store.has_value();
           });
}

Survey survey(const Script& script, sql::Client client, server::Probe* probe) {
    if (!has_branches(script)) {
        std::vector clients(std::max<std::size_t>(script.samples.size(), 1), client);
        for (std::size_t index = 0; index < script.samples.size(); ++index)
            for (const auto& [name, value] : script.samples[index])
                clients[index].store(name, value);
        return {{PathRunner(std::move(clients))}};
    }

    std::map<sql::Path, std::pair<std::size_t, std::vector<sql::Client>>> sightings;
    std::size_t runs = 0;
    for (const auto deadline = std::chrono::steady_clock::now() + time_to_survey;
         runs < (probe ? live_runs : dry_runs) &&
         (runs < fewest_runs || std::chrono::steady_clock::now() < deadline);
         ++runs) {
        sql::Client start = client;
        if (probe)
            probe->run(client, server::Pass::clock, server::Planning::unprepared);
        else
            client.run([](const sql::Action&) {});
        auto& [count, starts] = sightings[client.path()];
        if (++count <= max_starts) starts.push_back(std::move(start));
    }

    Survey result{.paths = {},
                  .is_incomplete =
                      sightings.size() > max_paths || client.may_have_missed_a_branch()};
    for (auto& [path, seen] : sightings)
        result.paths.emplace_back(path, std::move(seen.second)).share =
            static_cast<double>(seen.first) / static_cast<double>(runs);
    std::ranges::stable_sort(result.paths, std::greater{}, &PathRunner::share);
    while (result.paths.size() > max_paths)
        result.paths.pop_back();
    return result;
}

}
