#include "commands.hpp"
#include "pgcontend/config/words.hpp"
#include "run_charts.hpp"
#include "sections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::report {
namespace {

std::string timeline_summary(const Field& rehearsal) {
    const Field migration = rehearsal["migration"];
    const Field queued = rehearsal["queued"];
    return fmt::format(
        "The migration's verdict is \"{}\", at {:.3f} s, with {} of {} committed. {} "
        "queries queued behind it, and the longest stall was {:.3f} s.",
        in_words(migration["verdict"].text()), migration["ended_s"].number(),
        migration["committed"].count(),
        counted(migration["transactions"].count(), "transaction", "transactions"),
        figure(queued["queries"].number()), queued["longest_s"].number());
}

Lines queues_of(const Field& rehearsal) {
    Lines lines{{""}, {"queries queued"}};
    const std::vector<Field> samples = rehearsal["series"].items();
    const auto add = [&](const char* key, const char* label, Colour colour) {
        Trace trace{label, colour, Trace::Style::steps};
        for (const Field& sample : samples)
            trace.points.push_back({sample["time_s"].number(), sample[key].number()});
        if (std::ranges::any_of(trace.points, [](const Point& point) { return point.y > 0; }))
            lines.traces.push_back(std::move(trace));
    };
    add("at_clients", "behind busy clients", grey);
    add("at_pooler", "at the pooler", amber);
    add("on_locks", "on locks", red);
    return lines;
}

// A lane for each session that has events, and for each group of clients that was blocked.
class Lanes {
public:
    explicit Lanes(const Field& rehearsal) {
        for (const Field& event : rehearsal["events"].items())
            follow(event["who"].text(), event["event"].text(), event["time_s"].number());
        for (const auto& [who, state] : states_)
            end(who, state, rehearsal["length_s"].number());
        for (const Field& blocking : rehearsal["blocking"].items())
            if (const std::string who = blocking["who"].text(); !states_.contains(who))
                end(who, {waiting, blocking["from_s"].number()}, blocking["until_s"].number());
    }

    Bars bars{
        "seconds of virtual time", {}, {{"holds its locks", blue}, {"waits for a lock", red}}};

private:
    enum Activity : std::uint8_t { holding, waiting, idle };
    struct State {
        Activity activity = idle;
        double since = 0;
    };

    void follow(const std::string& who, const std::string& event, double time) {
        if (event == "asked") return;
        State& state = states_[who];
        end(who, state, time);
        state = {event == "got" ? holding : event == "waits" ? waiting : idle, time};
    }

    void end(const std::string& who, State state, double time) {
        if (state.activity == idle) return;
        const auto row =
            static_cast<std::size_t>(std::ranges::find(bars.rows, who) - bars.rows.begin());
        if (row == most_rows) return;
        if (row == bars.rows.size()) bars.rows.push_back(who);
        bars.sets[state.activity].bars.push_back({row, state.since, time});
    }

    std::map<std::string, State> states_;
};

Table blocking_of(const Field& rehearsal) {
    Table table{"Who blocked whom (modelled)",
                {{"Seconds", Column::number},
                 {"Who"},
                 {"Sessions", Column::number},
                 {"Wanted"},
                 {"On", Column::code},
                 {"Behind"}}};
    for (const Field& blocking : rehearsal["blocking"].items()) {
        std::vector<std::string> blockers;
        for (const Field& blocker : blocking["blockers"].items())
            blockers.push_back(blocker["who"].text() +
                               (blocker["holds"].flag() ? " (holding)" : " (queued ahead)"));
        table.rows.push_back({fmt::format("{:.2f} to {:.2f}", blocking["from_s"].number(),
                                          blocking["until_s"].number()),
                              blocking["who"].text(), blocking["sessions"].text(),
                              blocking["mode"].text(), blocking["target"].text(),
                              fmt::to_string(fmt::join(blockers, ", "))});
    }
    table.folded = table.rows.size() > 20;
    return table;
}

std::string rehearse_command(const Field& rehearsal) {
    const Settings settings = settings_in(rehearsal, rehearsal.place());
    Command command("rehearse");
    command.add("--migration", rehearsal["migration"]["file"].text());
    if (rehearsal["machine"].exists()) command.add("--machine", rehearsal["machine"].text());
    if (const auto clients = clients_option(rehearsal, settings))
        command.add("-c", std::to_string(*clients));
    return command.add_settings(settings).add("--json").text();
}

}

Section rehearsal_section(const Field& rehearsal) {
    const std::string subject =
        fmt::format("{}, {} clients", rehearsal["workload"].text(), rehearsal["clients"].count());
    Section section{.title = "A migration under " + subject,
                    .coverage = coverage_in(rehearsal),
                    .paragraphs = {timeline_summary(rehearsal)}};
    for (const std::string& note : rehearsal["notes"].texts())
        section.cautions.push_back(fmt::format("Note: {}.", note));
    section.blocks.emplace_back(Chart{
        "The migration's timeline: " + subject, "Modelled, in virtual time",
        "A request for a strong lock blocks those who come after it, even while it only waits.",
        Timeline{queues_of(rehearsal), Lanes(rehearsal).bars, rehearsal["length_s"].number()}});
    section.blocks.emplace_back(blocking_of(rehearsal));
    if (rehearsal["settings"].exists())
        section.commands = saved_and_drawn({rehearse_command(rehearsal)});
    else
        section.cautions.emplace_back(no_command);
    return section;
}

}
