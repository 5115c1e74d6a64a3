#include "read.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/lwlock/wait_event.hpp"
#include "pgcontend/stats/render.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>
#include <sstream>

namespace pgcontend::report {
namespace {

using nlohmann::json;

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
        json document;
        try {
            stream >> document;
        } catch (const json::exception&) {
            throw InputError(place + ": the JSON that begins here is damaged or cut short; remove "
                                     "it, or save pgcontend's standard output alone");
        }
        const Field whole(document, place);
        for (const Field& result : document.is_array() ? whole.items() : std::vector{whole})
            read(result);
    }
}

// Which column of a CSV gives which field of the JSON.
class Columns {
public:
    explicit Columns(const CsvFile& file) : file_(file) {
        for (const NamedValue& setting : describe(Settings{}))
            if (setting.key != "transactions") add("/settings/" + setting.key, setting.key);
    }

    // Unless it is named, the column is the field's path joined by "_".
    void add(const std::string& pointer, std::string column = "") {
        if (column.empty()) std::ranges::replace(column = pointer.substr(1), '/', '_');
        if (const auto index = file_.find_words(lower_case(column)))
            columns_.emplace_back(json::json_pointer(pointer), *index);
    }

    json object_in(const CsvRow& row) const {
        json object = json::object();
        for (const auto& [pointer, index] : columns_)
            if (const std::string cell = file_.with_decimal_point(row.cells[index]); !cell.empty())
                object[pointer] = text_of_csv(cell);
        return object;
    }

private:
    const CsvFile& file_;
    std::vector<std::pair<json::json_pointer, std::size_t>> columns_;
};

void read_run_csv(const CsvFile& file, const ResultReader& read) {
    Columns columns(file);
    for (const char* pointer : {"/format",
                                "/engine",
                                "/machine",
                                "/description",
                                "/clients",
                                "/interrupted",
                                "/duration_s",
                                "/transactions",
                                "/tps",
                                "/latency_ms/average",
                                "/latency_ms/p50",
                                "/latency_ms/p99",
                                "/locks/fastpath_hits",
                                "/locks/fastpath_overflows",
                                "/locks/fastpath_diverted",
                                "/given_settings",
                                "/has_work",
                                "/coverage/summary",
                                "/settings/clients",
                                "/settings/transactions"})
        columns.add(pointer);
    columns.add("/notes/0", "notes");
    columns.add("/tps_range/0", "tps_low");
    columns.add("/tps_range/1", "tps_high");
    for (const auto& failure : failure_texts)
        columns.add(fmt::format("/errors/{}", failure.key));
    for (const WaitEventName& wait : wait_event_names)
        columns.add(fmt::format("/waits/{}/share", wait.event));
    for (const ActivityName& activity : activity_names)
        columns.add(fmt::format("/model/time/{}", activity.key));

    for (const CsvRow& row : file.rows)
        read(Field(columns.object_in(row), file.place(row.line)));
}

void read_validation_csv(const CsvFile& file, const ResultReader& read) {
    Columns columns(file);
    for (const char* pointer :
         {"/format", "/machine", "/clients", "/class", "/scored", "/real_tps", "/predicted_tps"})
        columns.add(pointer);
    columns.add("/what_if/predicted_tps", "what_if_tps");

    json document{{"kind", "validation"}};
    for (const CsvRow& row : file.rows)
        document["points"].emplace_back(columns.object_in(row))["place"] = file.place(row.line);
    document["format"] = document["points"][0]["format"];
    read(Field(document, file.name));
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
    if (file.find("predicted_tps"))
        read_validation_csv(file, read);
    else if (file.find("engine"))
        read_run_csv(file, read);
    else
        return read_curves(parse_csv(lines, path, {"machine", "clients", "tps"}), {});
    return {};
}

}
