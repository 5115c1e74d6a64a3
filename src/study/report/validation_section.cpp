#include "commands.hpp"
#include "pgcontend/config/words.hpp"
#include "run_charts.hpp"
#include "sections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::report {
namespace {

// By class: the real tps as x, and the predicted as y.
using Predictions = std::map<std::string, std::vector<Point>>;

void add_prediction(Predictions& predictions, const Field& point, const Field& predicted) {
    if (point["real_tps"].number() <= 0) point["real_tps"].refuse("is not above 0");
    predictions[lower_case(point["class"].text())].push_back(
        {point["real_tps"].number(), predicted.number()});
}

void add_scatter(Section& section, const Predictions& predictions, std::string title,
                 std::string_view given) {
    if (predictions.empty()) return;
    Lines lines{{"measured tps", Axis::Scale::logarithmic},
                {"modelled tps", Axis::Scale::logarithmic}};
    Range span{predictions.begin()->second.front().x, 0};
    for (const auto& [point_class, points] : predictions) {
        lines.traces.push_back({point_class + " points", point_class == "contended" ? red : blue,
                                Trace::Style::rings, points});
        for (const Point& point : points)
            span = {std::min(span.low, point.x), std::max(span.high, point.x)};
    }
    const Point start{span.low / 1.2, span.low / 1.2}, end{span.high * 1.2, span.high * 1.2};
    lines.traces.push_back({"exact", 0x222222, Trace::Style::guide, {start, end}});
    section.blocks.emplace_back(
        Chart{std::move(title), "Modelled, against measured on PostgreSQL",
              fmt::format("The model was given {}. Above the line, it promises too much.", given),
              std::move(lines)});
}

void add_errors(Table& table, const Predictions& predictions, const std::string& comparison) {
    for (const auto& [point_class, points] : predictions) {
        std::vector<double> errors;
        errors.reserve(points.size());
        for (const Point& point : points)
            errors.push_back(prediction_error(point.y, point.x));
        table.rows.push_back(
            {comparison, point_class, points.size(), quantile(errors, 0.5), quantile(errors, 0.9)});
    }
}

Series series_of(const Field& point, const std::string& file) {
    const std::string place = point["place"].exists() ? point["place"].text() : point.place();
    Run run;
    run.clients = point["clients"].count();
    run.tps = point["predicted_tps"].number();
    run.tps_range = {run.tps, run.tps};
    run.tps_interval = point["tps_interval"].range();
    Series series{point["machine"].text(), without(settings_in(point, place), {"clients", "seed"}),
                  ""};
    series.measured = {
        file, file, {{static_cast<double>(run.clients), point["real_tps"].number()}}};
    series.runs[run.clients].push_back(run);
    return series;
}

std::string command_for(const Field& validation, const std::string& file) {
    const Field options = validation["options"];
    Command command("validate");
    command.add_operand(file);
    for (const auto& [key, option] :
         {std::pair{"filter", "--filter"}, {"set", "--set"}, {"machine_set", "--machine-set"}})
        for (const std::string& value : options[key].texts())
            command.add(option, value);
    if (options["sample"].optional_number().value_or(0) > 0)
        command.add("--sample", options["sample"].text()).add("--seed", options["seed"].text());
    if (options.exists() && !options["what_if"].flag()) command.add("--no-what-if");
    return command.add("--json").text();
}

}

Section validation_section(const Field& validation) {
    const bool knows_file = validation["file"].exists();
    const std::string file = knows_file ? validation["file"].text() : "MEASUREMENTS.csv";
    Predictions own_work, what_if;
    SeriesSet curves;
    for (const Field& point : validation["points"].items()) {
        if (point["scored"].flag()) add_prediction(own_work, point, point["predicted_tps"]);
        if (const Field predicted = point["what_if"]["predicted_tps"]; predicted.exists())
            add_prediction(what_if, point, predicted);
        curves.add(series_of(point, knows_file ? file : "the validated file"));
    }

    Table errors{
        "The error: the larger of modelled and measured tps over the smaller, less 1",
        {"Comparison", "Class", "Points", {"Median", percent}, {"90th percentile", percent}}};
    add_errors(errors, own_work, "From the curve's own one-client tps");
    add_errors(errors, what_if, "What-if, from another design's");

    Section section{.title = "The model against " + (knows_file ? file : "measurements"),
                    .cautions = validation["warnings"].texts(),
                    .commands = saved_and_drawn({command_for(validation, file)})};
    if (!validation["options"].exists())
        section.paragraphs.emplace_back("These results do not record the options of validate, so "
                                        "the command below may lack some.");
    add_scatter(section, own_work, "Predicted against real",
                "each curve's settings and its one-client tps, and nothing else");
    add_scatter(section, what_if, "Predicted against real, as a what-if",
                "the one-client tps of the baseline design, and not that of the design predicted");
    section.blocks.emplace_back(std::move(errors));
    for (const std::vector<Series>& group : std::move(curves).groups())
        add_throughput(section, group);
    return section;
}

}
