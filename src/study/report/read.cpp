#include "read.hpp"

#include "format_1.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/lwlock/wait_event.hpp"
#include "pgcontend/stats/result.hpp"

#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <sstream>

namespace pgcontend::report {
namespace {

bool opens_json(const Line& line) {
    const std::string_view text = trimmed(line.text);
    return text.starts_with('{') || text.starts_with("[{") || text == "[";
}

// One object to a line, or as jq prints them: indented, and perhaps in an array.
void read_json(const std::string& path, std::span<const Line> lines, const ResultReader& read) {
    std::string text;
    std::vector<std::streamoff> starts;
    for (const Line& line : lines) {
        starts.push_back(std::ssize(text));
        text += line.text + '\n';
    }
    std::istringstream stream(text);
    const auto place_now = [&] {
        const std::streamoff read_up_to =
            stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
        const auto index = std::ranges::upper_bound(starts, read_up_to) - starts.begin() - 1;
        return fmt::format("{}:{}", path, lines[static_cast<std::size_t>(index)].number);
    };

    while (!(stream >> std::ws).eof()) {
        const std::string place = place_now();
        Json document = Json::read(stream, place);
        convert_format_1(document);
        const Field whole(document, place);
        for (const Field& result : document.items() ? whole.items() : std::vector{whole})
            read(result);
    }
}

// Which column of a CSV, of runs or of validate's points, gives which field of the JSON.
class Columns {
public:
    explicit Columns(const CsvFile& file) : file_(file) {
        for (const NamedValue& setting : describe(Settings{}))
            if (setting.key != "transactions") add("settings/" + setting.key, setting.key);
        for (const char* path : {"format",
                                 "kind",
                                 "engine",
                                 "machine",
                                 "description",
                                 "clients",
                                 "interrupted",
                                 "duration_s",
                                 "transactions",
                                 "tps",
                                 "latency_ms/average",
                                 "latency_ms/p50",
                                 "latency_ms/p99",
                                 "locks/fastpath_hits",
                                 "locks/fastpath_overflows",
                                 "locks/fastpath_diverted",
                                 "given_settings",
                                 "has_work",
                                 "coverage/summary",
                                 "settings/clients",
                                 "settings/transactions",
                                 "class",
                                 "scored",
                                 "real_tps",
                                 "predicted_tps"})
            add(path);
        add("notes/-", "notes");
        add("tps_range/-", "tps_low");
        add("tps_range/-", "tps_high");
        add("tps_interval/-", "tps_interval_low");
        add("tps_interval/-", "tps_interval_high");
        add("what_if/predicted_tps", "what_if_tps");
        for (const auto& failure : failure_texts)
            add(fmt::format("errors/{}", failure.key));
        for (const WaitEventName& wait : wait_event_names)
            add(fmt::format("waits/{}/share", wait.event));
        for (const ActivityName& activity : activity_names)
            add(fmt::format("model/time/{}", activity.key));
    }

    Json object_in(const CsvRow& row) const {
        Json object{{"place", file_.place(row.line)}};
        for (const auto& [keys, index] : columns_) {
            const std::string cell = file_.with_decimal_point(row.cells[index]);
            if (cell.empty()) continue;
            Json* field = &object;
            for (const std::string& key : keys)
                field = key == "-" ? &field->push_back({}) : &(*field)[key];
            *field = text_of_csv(cell);
        }
        convert_format_1(object);
        return object;
    }

private:
    // In a path, "-" is an array's next item. Unless it is named, the column is the path joined by
    // "_".
    void add(const std::string& path, std::string column = "") {
        if (column.empty()) std::ranges::replace(column = path, '/', '_');
        if (const auto index = file_.find(lower_case(column)))
            boost::split(columns_.emplace_back(Keys{}, *index).first, path,
                         [](char c) { return c == '/'; });
    }

    using Keys = std::vector<std::string>;

    const CsvFile& file_;
    std::vector<std::pair<Keys, std::size_t>> columns_;
};

// A run is a result in itself, and validate's points make one together.
void read_csv_results(const CsvFile& file, const ResultReader& read) {
    const Columns columns(file);
    Json validation;
    for (const CsvRow& row : file.rows) {
        Json object = columns.object_in(row);
        if (lower_case(object["kind"].text()) != "validation") {
            read(Field(object, file.place(row.line)));
            continue;
        }
        if (validation.is_null())
            validation = {{"format", object["format"]}, {"kind", "validation"}};
        validation["points"].push_back(std::move(object));
    }
    if (!validation.is_null()) read(Field(validation, file.name));
}

}

std::vector<MeasuredCurve> read_results(const std::string& path, const ResultReader& read,
                                        const std::function<void(std::string_view)>& warn) {
    const std::vector<Line> lines = read_lines(path);
    if (std::ranges::all_of(lines, [](const Line& line) { return trimmed(line.text).empty(); }))
        throw InputError(path + " is empty; did the command that wrote it fail?");

    const auto title = std::span(lines).first(std::min(lines.size(), max_csv_title_lines));
    if (const auto first = std::ranges::find_if(title, opens_json); first != title.end()) {
        read_json(path, std::span(lines).last(lines.size() - first->number + 1), read);
        return {};
    }
    if (std::ranges::any_of(title,
                            [](const Line& line) { return line.text.starts_with("tps = "); }))
        throw InputError(path + " has a run's text; run it again with --json or --csv");

    if (std::ranges::none_of(title, [](const Line& line) {
            return lower_case(line.text).find("tps") != std::string::npos;
        }))
        throw InputError(path +
                         " is not a result; give what a command prints with --json or --csv, or a "
                         "CSV of measurements with the columns machine, clients and tps");

    const CsvFile file = parse_csv(lines, path, {"clients"});
    if (file.rows.empty())
        throw InputError(file.place(file.header_line) + ": no rows follow the header");
    if (const auto doubt = file.doubt()) warn(*doubt);
    if (!file.find("format")) // Only results have one.
        return read_curves(parse_csv(lines, path, {"machine", "clients", "tps"}), {});
    read_csv_results(file, read);
    return {};
}

}
