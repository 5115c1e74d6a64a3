// Comparing the model with measured curves, as docs/validate.md describes it.
#pragma once

#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/csv.hpp"
#include "pgcontend/config/settings.hpp"
#include "pgcontend/engine/model/model.hpp"

#include <functional>
#include <optional>

namespace pgcontend {

inline constexpr std::size_t max_measured_points = 100'000;

struct ValidationOptions {
    std::vector<std::string> filters = {};         // COLUMN=VALUE[,VALUE]...
    std::size_t sample = 0;                        // Of the scored points. Zero: all of them.
    std::uint64_t seed = 1;                        // Of the sample.
    std::vector<Assignment> settings = {};         // They win over the file's.
    std::vector<std::string> machine_changes = {}; // KEY=VALUE.
    bool what_if = true;
    // The sample takes as much of each machine, workload and class, and not its share.
    bool is_balanced = false;
};

enum class PointClass : std::uint8_t { contended, other, all };

struct MeasuredPoint {
    std::size_t line = 0;
    std::uint32_t clients = 1;
    double tps = 0;
    PointClass point_class = PointClass::all;

    double predicted_tps = 0;
    std::array<double, 2> tps_interval{};
    std::optional<double> what_if_tps = {};

    // The model was given the throughput of one client.
    bool is_scored() const { return clients > 1; }
};

// Rows that differ only in their clients.
struct MeasuredCurve {
    std::size_t line = 0; // Of its first row.
    std::string machine_name;
    Machine machine;
    Settings settings;                   // With one client.
    std::vector<NamedValue> given;       // The settings that its cells give.
    double single_client_tps = 0;        // The median, if it was measured more than once.
    std::optional<std::size_t> baseline; // The curve whose work its what-if uses.
    std::vector<MeasuredPoint> points;   // Those chosen. A baseline may have none.

    SolvedWork work;
};

struct Validation {
    std::string file;
    ValidationOptions options;
    std::vector<MeasuredCurve> curves;
    std::size_t scorable_points = 0; // Before sampling.
    std::vector<std::string> warnings;
};

// Every row of the file, as a point of its curve. Throws InputError.
std::vector<MeasuredCurve> read_curves(const CsvFile& file, const ValidationOptions& options);

// Reads and checks the file, and chooses the points. Simulates nothing. Throws InputError.
Validation plan_validation(const std::string& path, const ValidationOptions& options);

// Keeps `count` scored points, from every machine, workload and class.
void sample_points(Validation& validation, std::size_t count, std::uint64_t seed);

// Fills in the work and the predictions.
using ValidationProgress =
    std::function<void(std::string_view what, std::size_t done, std::size_t total)>;
void run_validation(Validation& validation, const ValidationProgress& progress);

// 0.25 for a prediction that is 1.25 times too high or too low. Infinite for one of zero.
double prediction_error(double predicted, double real);

// Interpolates between the two nearest ranks.
double quantile(std::vector<double> values, double fraction);

// Of the errors of some points.
struct Accuracy {
    PointClass point_class = PointClass::all;
    std::string machine;  // Empty: all of them.
    std::string workload; // Likewise.
    std::size_t points = 0;
    double median = 0;
    double p90 = 0;
    double bias = 0; // The median of predicted / real.
    // Not for a what-if: the share of points inside their intervals, and the median of high / low.
    std::optional<double> inside = {};
    std::optional<double> width = {};
};

enum class Scoring : std::uint8_t { own_work, what_if };

struct CurveAccuracy {
    std::size_t curve = 0;
    double median = 0;
    std::size_t worst_point = 0;
};

struct Score {
    std::vector<Accuracy> classes;
    std::vector<Accuracy> groups;      // By machine, by workload, and by both.
    std::vector<CurveAccuracy> curves; // The worst first.
};

Score score(const Validation& validation, Scoring scoring);
// Nothing if the point is no part of that comparison.
std::optional<double> scored_tps(const MeasuredPoint& point, Scoring scoring);

// A sentence for each class, of either comparison, whose error passes a limit.
std::vector<std::string> errors_beyond(const Validation& validation, double median, double p90);

std::string_view name(PointClass point_class);
std::string render_text(const Validation& validation);
std::string render_json(const Validation& validation);
std::string render_csv(const Validation& validation);

}
