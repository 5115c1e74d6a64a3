// Several client counts at a glance, in ASCII and 72 columns, so that it survives a mailing list.
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"
#include "pgcontend/stats/render.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace pgcontend {
namespace {

constexpr std::size_t table_width = 72;
constexpr std::size_t longest_bar = 20;

// The heading and the rows show these already, or they say only how long a run was.
constexpr auto unlisted_keys = std::to_array<std::string_view>(
    {"design", "clients", "time", "transactions", "warmup", "seed", "workload", "workload_file",
     "protocol", "partitions", "dimensions", "indexes", "tables"});

std::string table_line(const std::string& text) {
    return wrapped(printable(text), table_width, 0, 2);
}

// The event that took the largest share of any run, leaving out sleeps and idle clients.
std::optional<std::size_t> main_wait(std::span<const Result> curve) {
    std::optional<std::size_t> worst;
    double worst_share = 0.005;
    for (std::size_t event = 1; event < static_cast<std::size_t>("Timeout:PgSleep"_wait); ++event)
        for (const Result& result : curve)
            if (const double share = result.share(result.totals.kernel.waits[event]);
                share > worst_share) {
                worst = event;
                worst_share = share;
            }
    return worst;
}

std::string heading(const Result& result) {
    const Settings& settings = result.settings;
    std::string given;
    for (const NamedValue& setting : describe(settings))
        if (settings.is_given(setting.key) && std::ranges::count(unlisted_keys, setting.key) == 0)
            given += fmt::format(" {}={}", setting.key, setting_text(settings, setting.key));
    return table_line(result.workload) +
           table_line(setting_text(settings, "design") + ", " + whereabouts(result)) +
           (given.empty() ? "" : table_line("with" + given));
}

std::string cautions(std::span<const Result> curve) {
    std::string text;
    const Result& first = curve.front();
    if (first.settings.is_given("clients") && first.clients() > first.settings.clients)
        text +=
            fmt::format("clients include {}\n", counted(first.clients() - first.settings.clients,
                                                        "idle connection", "idle connections"));
    for (const Result& result : curve) {
        const std::string clients = counted(result.clients(), "client", "clients");
        const TransactionCounters all = result.all_groups();
        if (const std::uint64_t failed = failures(all); failed > 0)
            text += fmt::format("{}: {:.3g}% of transactions failed\n", clients,
                                100 * quotient(failed, failed + all.commits));
        if (result.interrupted) text += clients + ": interrupted\n";
    }
    if (first.coverage)
        text.insert(0, wrapped(printable(summary(*first.coverage)), table_width, 0, 2));
    if (!first.has_work()) text += "work_per_transaction = 0, so this is not SQL throughput\n";
    return text;
}

// A column for them would leave no room for the bars.
std::string intervals(std::span<const Result> curve) {
    std::string text;
    const auto add = [&](const Result& result) {
        text += fmt::format("a real server with {}: {} to {} tps, four times in five\n",
                            counted(result.clients(), "client", "clients"),
                            output::rate(result.prediction->tps_interval[0]),
                            output::rate(result.prediction->tps_interval[1]));
    };
    if (!curve.front().prediction) return text;
    const Result& peak =
        *std::ranges::max_element(curve, {}, [](const Result& result) { return result.tps(); });
    add(peak);
    if (&peak != &curve.back()) add(curve.back());
    return text;
}

}

std::string render_curve(std::span<const Result> curve) {
    const double base = std::ranges::min_element(curve, {}, &Result::clients)->tps();
    double peak = 0;
    for (const Result& result : curve)
        peak = std::max(peak, result.tps());
    output::Table table{"",
                        {"clients",
                         {"tps", output::rate},
                         {"speed-up", output::Column::number},
                         {"latency_ms", output::Column::number}}};
    const auto wait = main_wait(curve);
    if (wait)
        table.columns.emplace_back(
            fmt::format("{}:{}", wait_event_names[*wait].type, wait_event_names[*wait].event),
            output::percent);
    for (const Result& result : curve) {
        const double latency = to_milliseconds(result.all_groups().latency.mean());
        table.rows.push_back({result.clients(), result.tps(),
                              base > 0 ? fmt::format("{:.2f}x", result.tps() / base) : "-",
                              output::decimals(latency, latency < 0.01 ? 5 : 3)});
        if (wait) table.rows.back().emplace_back(result.share(result.totals.kernel.waits[*wait]));
    }

    // The bars get the room that the figures leave.
    const std::size_t used = std::min(render_text(table).find('\n') + 2, table_width);
    const auto room = static_cast<double>(std::min(longest_bar, table_width - used));
    table.columns.emplace_back("");
    for (std::size_t row = 0; row < curve.size(); ++row)
        table.rows[row].emplace_back(
            std::string(std::lround(room * quotient(curve[row].tps(), peak)), '#'));
    return heading(curve.front()) + cautions(curve) + render_text(table) + intervals(curve);
}

}
