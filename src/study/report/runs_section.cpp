#include "commands.hpp"
#include "run_charts.hpp"
#include "sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace pgcontend::report {
namespace {

// Each caution once, with the series that it concerns unless that is all of them.
class Cautions {
public:
    void add(const Series& series, const std::string& text) {
        if (text.empty()) return;
        if (!concerned_.contains(text)) order_.push_back(text);
        concerned_[text].insert(series.label);
    }

    std::vector<std::string> sentences(std::size_t series_count) const {
        constexpr std::size_t most = 12;
        std::vector<std::string> all;
        for (const std::string& text : std::span(order_).first(std::min(order_.size(), most))) {
            const std::set<std::string>& labels = concerned_.at(text);
            all.push_back(fmt::format("{}: {}.",
                                      labels.size() == series_count
                                          ? "Note"
                                          : fmt::format("Note on {}", fmt::join(labels, " and ")),
                                      text));
        }
        if (order_.size() > most)
            all.push_back(fmt::format("The results have {} more notes.", order_.size() - most));
        return all;
    }

private:
    std::vector<std::string> order_;
    std::map<std::string, std::set<std::string>> concerned_;
};

void add_cautions(Cautions& cautions, const Series& series) {
    if (!series.has_work.value_or(false))
        cautions.add(series, series.has_work.has_value()
                                 ? "work_per_transaction is 0, so no time goes to parsing, "
                                   "planning or execution, and tps is not SQL throughput"
                                 : "work_per_transaction is 0, so tps is not SQL throughput unless "
                                   "the workload file's compute steps have times of their own");
    for (const auto& [clients, repeats] : series.runs)
        for (const Run& run : repeats)
            for (const std::string& caution : run.cautions)
                cautions.add(series, caution);
}

// One command for each set of client counts that was run, over the seeds that it was run with.
void add_commands(std::vector<std::string>& commands, const Series& series) {
    std::map<std::uint64_t, std::set<std::uint32_t>> clients_by_seed;
    bool sized = false;
    for (const auto& [clients, repeats] : series.runs)
        for (const Run& run : repeats) {
            std::set<std::uint32_t>& counts = clients_by_seed[run.seed];
            if (run.clients_option) counts.insert(*run.clients_option);
            sized |= !run.fastpath_sizes.empty();
        }
    std::map<std::set<std::uint32_t>, std::vector<std::uint64_t>> seeds_by_clients;
    for (const auto& [seed, counts] : clients_by_seed)
        seeds_by_clients[counts].push_back(seed);

    for (const auto& [counts, seeds] : seeds_by_clients) {
        Command command("run");
        if (!series.machine.empty()) command.add("--machine", series.machine);
        if (!counts.empty()) command.add("-c", fmt::to_string(fmt::join(counts, ",")));
        command.add_settings(series.settings);
        if (sized) command.add("--fastpath-sizes");
        if (seeds.size() > 1)
            command.add_unquoted("--seed $seed");
        else if (seeds.front() != Settings{}.seed)
            command.add("--seed", std::to_string(seeds.front()));
        command.add("--json");
        commands.push_back(seeds.size() == 1 ? command.text()
                                             : fmt::format("for seed in {}; do {}; done",
                                                           fmt::join(seeds, " "), command.text()));
    }
}

std::vector<std::string> commands_for(std::span<const Series> group) {
    std::vector<std::string> commands;
    std::set<std::string> files;
    for (const Series& series : group) {
        add_commands(commands, series);
        if (series.measured && !series.measured->file.empty()) files.insert(series.measured->file);
    }
    return saved_and_drawn(std::move(commands), {files.begin(), files.end()});
}

}

Section runs_section(std::vector<Series> group, RealCurves& real) {
    Cautions cautions;
    for (Series& series : group) {
        add_cautions(cautions, series);
        cautions.add(series, real.match(series));
    }
    Section section{.title = fmt::format("{}: {}", subject_of(group), lower_first(basis_of(group))),
                    .cautions = cautions.sentences(group.size()),
                    .commands = commands_for(group)};
    for (Series& series : group)
        section.coverage.merge(series.coverage);
    add_throughput(section, group);
    add_figures(section, group);
    add_latency(section, group);
    add_time(section, group);
    add_profiles(section, group);
    add_heat(section, group);
    add_fast_path(section, group);
    return section;
}

Section measurements_section(const std::vector<Series>& group) {
    Section section{.title = subject_of(group) + ": measured on PostgreSQL",
                    .commands = commands_for(group)};
    add_throughput(section, group);
    return section;
}

}
