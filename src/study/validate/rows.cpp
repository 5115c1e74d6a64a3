// From the rows of a file to curves.
#include "rows.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

namespace pgcontend {
namespace {

constexpr std::array<std::string_view, 5> own_columns{"machine", "size", "clients", "tps",
                                                      "contended"};
constexpr double min_tps = 0.001;
constexpr double max_tps = 1e12;

bool decides_work(std::string_view key) {
    return key == "work_per_transaction" || key == "single_client_tps";
}

void check_columns(const CsvFile& file) {
    const std::vector<NamedValue> settings = describe(Settings{});
    std::vector<std::string_view> known(own_columns.begin(), own_columns.end());
    for (const NamedValue& setting : settings)
        known.emplace_back(setting.key);

    const std::string place = file.place(file.header_line);
    for (const std::string& column : file.columns) {
        if (decides_work(column))
            throw InputError(fmt::format(
                "{}: the work comes from each curve's one-client row; remove the column {}", place,
                column));
        if (std::ranges::count(known, column) != 0) continue;
        throw InputError(
            fmt::format("{}: the column {} names no setting; {}", place, in_quotes(column),
                        suggestion(column, known, "remove it, or see \"pgcontend settings\"")));
    }
}

void check_overrides(const std::vector<Assignment>& settings) {
    for (const Assignment& setting : settings)
        if (decides_work(setting.key) || setting.key == "clients")
            throw InputError(fmt::format("{}: {} follows from the file's rows, and cannot be set",
                                         setting.origin, setting.key));
}

// A data frame saves a column of flags as 0.0 and 1.0 if any cell is empty.
bool parse_flag(std::string_view text) {
    return text == "1.0" || (text != "0.0" && parse_bool(text));
}

const char* size_key(WorkloadKind workload) {
    switch (workload) {
    case WorkloadKind::star:
        return "dimensions";
    case WorkloadKind::index:
        return "indexes";
    case WorkloadKind::dump:
    case WorkloadKind::drop:
        return "tables";
    case WorkloadKind::cursors:
        return "cursors";
    case WorkloadKind::nested:
        return "nesting";
    case WorkloadKind::select:
    case WorkloadKind::tpcb:
    case WorkloadKind::simple_update:
    case WorkloadKind::join:
    case WorkloadKind::count:
        break;
    }
    return "partitions";
}

class CurveReader {
public:
    CurveReader(const CsvFile& file, const ValidationOptions& options)
        : file_(file), options_(options) {}

    void add(const CsvRow& row) {
        const std::vector<Assignment> assignments = assignments_in(row);
        const Settings settings = resolve(assignments);
        const NamedMachine& machine = machine_of(row);
        const auto [known, is_new] = curve_numbers_.try_emplace(
            machine.name + '\n' + identity_of(describe(settings)), curves.size());
        if (is_new) curves.push_back(new_curve(row, machine, settings, assignments));
        curves[known->second].points.push_back(point_in(row));
    }

    std::vector<MeasuredCurve> curves;

private:
    struct NamedMachine {
        std::string name;
        Machine machine;
    };

    std::string cell(const CsvRow& row, std::string_view column) const {
        const auto index = file_.find(column);
        return index ? file_.with_decimal_point(row.cells[*index]) : "";
    }

    std::string required_cell(const CsvRow& row, std::string_view column) const {
        std::string text = cell(row, column);
        if (text.empty())
            throw InputError(fmt::format("{} is empty; fill it in, or remove the row", column));
        return text;
    }

    std::vector<Assignment> assignments_in(const CsvRow& row) const {
        const std::string place = file_.place(row.line);
        std::vector<Assignment> assignments;
        for (const std::string& column : file_.columns) {
            const std::string value = cell(row, column);
            if (value.empty() || std::ranges::count(own_columns, column) != 0) continue;
            assignments.push_back(
                {column, column == "workload_file" ? path_beside(file_.name, value) : value,
                 place});
        }

        const std::string size = cell(row, "size");
        if (size.empty()) return assignments;
        const Settings settings = resolve(assignments);
        if (!settings.workload_file.empty())
            throw InputError("a workload file has no size; leave that cell empty");
        const char* key = size_key(settings.workload);
        if (settings.is_given(key))
            throw InputError(fmt::format("size and {} are one setting; leave one empty", key));
        assignments.push_back({key, size, place});
        return assignments;
    }

    const NamedMachine& machine_of(const CsvRow& row) {
        const std::string text = required_cell(row, "machine");
        if (const auto known = machines_.find(text); known != machines_.end()) return known->second;

        const std::size_t colon = text.rfind(':');
        const std::string base = text.substr(0, colon);
        std::error_code ignored;
        const bool is_file = std::ranges::count(machine_names(), lower_case(base)) == 0 &&
                             (base.find_first_of("/.") != std::string::npos ||
                              std::filesystem::exists(path_beside(file_.name, base), ignored));
        const std::string specification = is_file ? path_beside(file_.name, text) : text;
        Machine machine = load_machine(specification);
        if (!options_.machine_changes.empty())
            machine = blaming("with --machine-set", [&] {
                return changed(machine, fmt::to_string(fmt::join(options_.machine_changes, ",")));
            });
        return machines_[text] = {is_file ? text : lower_case(text), machine};
    }

    MeasuredCurve new_curve(const CsvRow& row, const NamedMachine& machine, const Settings& in_file,
                            std::vector<Assignment> assignments) const {
        MeasuredCurve curve;
        curve.line = row.line;
        curve.machine_name = machine.name;
        curve.machine = machine.machine;
        for (NamedValue& setting : describe(in_file))
            if (in_file.is_given(setting.key)) curve.given.push_back(std::move(setting));

        assignments.insert(assignments.begin(), {"placements", "1", "validate"});
        assignments.insert(assignments.end(), options_.settings.begin(), options_.settings.end());
        assignments.push_back({"clients", "1", file_.place(row.line)});
        curve.settings = resolve(assignments);
        return curve;
    }

    MeasuredPoint point_in(const CsvRow& row) const {
        MeasuredPoint point{.line = row.line};
        point.clients =
            resolve({{"clients", required_cell(row, "clients"), file_.place(row.line)}}).clients;
        const std::string tps = required_cell(row, "tps");
        point.tps = blaming("tps", [&] { return parse_real(tps); });
        if (point.tps < min_tps || point.tps > max_tps)
            throw InputError(fmt::format("tps: {} is not from {} to {:g}; remove a run that failed",
                                         in_quotes(tps), min_tps, max_tps));
        if (file_.find("contended")) {
            const std::string flag = cell(row, "contended");
            const bool contended =
                !flag.empty() && blaming("contended", [&] { return parse_flag(flag); });
            point.point_class = contended ? PointClass::contended : PointClass::other;
        }
        return point;
    }

    const CsvFile& file_;
    const ValidationOptions& options_;
    std::map<std::string, NamedMachine> machines_;
    std::map<std::string, std::size_t> curve_numbers_;
};

}

std::vector<MeasuredCurve> read_curves(const CsvFile& file, const ValidationOptions& options) {
    check_columns(file);
    check_overrides(options.settings);
    if (file.rows.empty())
        throw InputError(file.place(file.header_line) + ": no rows follow the header");
    if (file.rows.size() > max_measured_points)
        throw InputError(fmt::format("{}: more than the limit of {} rows; split the file",
                                     file.place(file.rows[max_measured_points].line),
                                     max_measured_points));

    CurveReader reader(file, options);
    for (const CsvRow& row : file.rows)
        blaming(file.place(row.line), [&] { reader.add(row); });

    for (MeasuredCurve& curve : reader.curves) {
        std::ranges::stable_sort(curve.points, {}, &MeasuredPoint::clients);
        std::vector<double> alone;
        for (const MeasuredPoint& point : curve.points)
            if (point.clients == 1) alone.push_back(point.tps);
        if (!alone.empty()) curve.single_client_tps = quantile(alone, 0.5);
    }
    return std::move(reader.curves);
}

Settings settings_at(const std::string& file, const MeasuredCurve& curve,
                     const MeasuredPoint& point) {
    Settings settings = curve.settings;
    settings.clients = point.clients;
    settings.origins["clients"] = fmt::format("{}:{}", file, point.line);
    return settings;
}

std::size_t scored_points(const MeasuredCurve& curve) {
    return static_cast<std::size_t>(std::ranges::count_if(curve.points, &MeasuredPoint::is_scored));
}

std::string identity_of(const std::vector<NamedValue>& values) {
    std::string text;
    for (const auto& [key, value] : values)
        text += key + '=' + to_text(value) + '\n';
    return text;
}

}
