#include "render.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::rehearse {
namespace {

constexpr std::size_t max_rows = 60;

std::string list_of(const std::vector<Blocker>& blockers) {
    std::string text;
    for (const Blocker& blocker : blockers)
        text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", printable(blocker.who),
                            blocker.holds ? "holding" : "queued ahead");
    return text;
}

std::string deed(const Event& event) {
    std::string lock = fmt::format("{} on {}", name(event.mode), printable(event.target));
    if (event.locks > 1) lock += fmt::format(" and {} more", event.locks - 1);
    const std::string awaiting = event.target.empty() ? "" : ", waiting for " + lock;
    const std::string transaction = event.attempt > 0 ? " " + printable(event.transaction) : "";
    const std::string releasing =
        event.locks > 0 ? ", releasing " + counted(event.locks, "lock", "locks") : "";
    switch (event.kind) {
    case Event::Kind::asked:
        return "asks for " + lock +
               (event.attempt > 1 ? fmt::format(" (attempt {})", event.attempt) : "");
    case Event::Kind::waits:
        return fmt::format("waits for {}, behind {}", printable(event.target),
                           list_of(event.blockers));
    case Event::Kind::got:
        return "gets " + lock;
    case Event::Kind::timed_out:
        return "times out" + awaiting;
    case Event::Kind::deadlock:
        return "is the victim of a deadlock" + awaiting;
    case Event::Kind::out_of_shared_memory:
        return "runs out of shared memory" + (event.target.empty() ? "" : " at " + lock);
    case Event::Kind::cancelled:
        return "is cancelled" + awaiting;
    case Event::Kind::committed:
        return "commits" + transaction + releasing;
    case Event::Kind::rolled_back:
        return "rolls back" + transaction + releasing;
    case Event::Kind::gave_up:
        break;
    }
    return "gives up after " + counted(event.attempt, "attempt", "attempts");
}

std::string row(const Event& event) {
    return fmt::format("{:9.3f} s  {} {}\n", to_seconds(event.time), printable(event.who),
                       deed(event));
}

std::string row(const Blocking& blocking) {
    return fmt::format(
        "{:9.2f} to {:.2f} s  {}{}: {} on {}, behind {}\n", to_seconds(blocking.from),
        to_seconds(blocking.until), printable(blocking.who),
        blocking.sessions > 1 ? fmt::format(" ({} sessions)", blocking.sessions) : "",
        name(blocking.mode), printable(blocking.target), list_of(blocking.blockers));
}

// A long list keeps its two ends.
template <class T>
std::string section(std::string_view title, const std::vector<T>& items) {
    if (items.empty()) return "";
    std::string text = fmt::format("\n{}\n", title);
    for (std::size_t index = 0; index < items.size(); ++index) {
        if (index == max_rows / 2 && items.size() > max_rows) {
            text += fmt::format("      ... {} more, which --json lists\n", items.size() - max_rows);
            index += items.size() - max_rows;
        }
        text += row(items[index]);
    }
    return text;
}

std::string verdict(const Timeline& timeline) {
    constexpr std::array words{"got through", "gave up", "was cancelled", "had not finished"};
    return fmt::format("The migration {} at {:.3f} s, with {} of {} committed.\n",
                       words[static_cast<std::size_t>(timeline.verdict)],
                       to_seconds(timeline.ended), timeline.committed,
                       counted(timeline.transactions, "transaction", "transactions"));
}

std::string damage(const Timeline& timeline) {
    const Stalls& stalls = timeline.stalls;
    const Sample& peak = timeline.peak;
    std::string text = timeline.is_confident()
                           ? "No query queued.\n"
                           : "Nothing that is simulated queued, but what is missing may.\n";
    if (stalls.queries > 0)
        text = fmt::format("The longest stall was {:.3f} s, from {:.3f} s.\n"
                           "{} queued, for {:.3f} s on average and until {:.3f} s.\n",
                           to_seconds(stalls.longest), to_seconds(stalls.longest_from),
                           counted(stalls.queries, "query", "queries"),
                           stalls.total_seconds / static_cast<double>(stalls.queries),
                           to_seconds(stalls.last_end));
    if (peak.total() > 0)
        text += fmt::format("The queue peaked at {}, at {:.2f} s: {} on locks, {} at the pooler "
                            "and {} behind busy clients.\n",
                            peak.total(), to_seconds(peak.time), peak.on_locks, peak.at_pooler,
                            peak.at_clients);
    for (const auto& [failure, queries] : timeline.failures)
        text += fmt::format("{} failed: {}.\n", counted(queries, "query", "queries"), failure);
    return text;
}

}

std::string blocking_text(const Timeline& timeline) {
    return section("Who blocked whom", timeline.blocking);
}

std::string render_text(const Timeline& timeline) {
    std::string text = fmt::format("Modelled rehearsal: {}\n", printable(timeline.workload));
    if (timeline.coverage) text += wrapped(printable(summary(*timeline.coverage)), 100, 0, 2);
    text += fmt::format(
        "{}{}, {} committed in {:.1f} s of virtual time\n\n",
        counted(timeline.clients, "client", "clients"),
        timeline.processors > 0 ? " on " + counted(timeline.processors, "core", "cores") : "",
        counted(timeline.queries, "query", "queries"), to_seconds(timeline.length));
    text += verdict(timeline) + damage(timeline) + section("Timeline", timeline.events) +
            blocking_text(timeline);
    if (!timeline.notes.empty()) text += '\n';
    for (const std::string& note : timeline.notes)
        text += fmt::format("note: {}\n", note);
    return text;
}

}
