#include "pgcontend/config/input_error.hpp"
#include "pgcontend/study/fit.hpp"
#include "support/catch.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

namespace pgcontend {
namespace {

const std::string published = PGCONTEND_SOURCE_DIR "/data/published.csv";

class Folder {
public:
    Folder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { std::filesystem::remove_all(path_); }

    std::string write(const std::string& name, const std::string& text) const {
        std::ofstream(path_ + '/' + name) << text;
        return path_ + '/' + name;
    }

private:
    std::string path_ = std::filesystem::temp_directory_path() / "pgcontend-validate-XXXXXX";
};

Validation plan_of(const std::string& text, const ValidationOptions& options = {}) {
    return plan_validation(Folder().write("f.csv", text), options);
}

Validation run_of(const std::string& text) {
    Validation validation = plan_of(text);
    run_validation(validation, [](std::string_view, std::size_t, std::size_t) {});
    return validation;
}

std::set<std::size_t> scored_lines(const Validation& validation, PointClass point_class) {
    std::set<std::size_t> lines;
    for (const MeasuredCurve& curve : validation.curves)
        for (const MeasuredPoint& point : curve.points)
            if (point.is_scored() && point.point_class == point_class) lines.insert(point.line);
    return lines;
}

TEST_CASE("rows that differ only in clients are a curve, and size follows the workload") {
    const Validation validation = plan_of("machine,workload,size,shared_buffers,clients,tps\n"
                                          "i5-4c,star,3,1GB,2,190\n"
                                          "i5-4c,index,4,,1,50\n"
                                          "I5-4C,Star,3,1024MB,1,100\n"
                                          "i5-4c,star,3,1GB,1,120\n"
                                          "i5-4c,join,5,,2,70\n");
    REQUIRE(validation.curves.size() == 3);
    CHECK(validation.curves[0].settings.dimensions == 3);
    CHECK(validation.curves[0].settings.placements == 1);
    CHECK(validation.curves[0].single_client_tps == 110);
    CHECK(validation.curves[1].settings.indexes == 4);
    CHECK(validation.curves[1].settings.shared_buffers == Settings{}.shared_buffers);
    CHECK(validation.curves[2].settings.partitions == 5);
    CHECK(scored_lines(validation, PointClass::all) == std::set<std::size_t>{2});
    REQUIRE(validation.warnings.size() == 1);
    CHECK_THAT(validation.warnings[0], ContainsSubstring("f.csv:6: skipped"));
}

TEST_CASE("a rate whose mark may separate thousands gets a warning") {
    const Validation validation = plan_of("machine;clients;tps\ni5-4c;1;21.610\ni5-4c;4;82.233\n");
    REQUIRE(validation.warnings.size() == 1);
    CHECK_THAT(validation.warnings[0], ContainsSubstring("separates thousands"));
}

TEST_CASE("a machine file is found beside the CSV file, and takes changes") {
    const Folder folder;
    folder.write("mine.conf", "cores_per_socket = 3\n");
    const std::string path = folder.write("f.csv", "machine,clients,tps\n"
                                                   "mine.conf:sockets=2,1,10\n"
                                                   "mine.conf:sockets=2,2,20\n");
    const Validation validation =
        plan_validation(path, {.machine_changes = {"threads_per_core=1"}});
    CHECK(validation.curves.at(0).machine.threads() == 6);
}

TEST_CASE("a bad row is refused with its line before anything is simulated") {
    const std::string row = GENERATE(
        as<std::string>{}, "i5-4d,,,2,20", ",,,2,20", "i5-4c:sockets=x,,,2,20", "i5-4c,pg3,,2,20",
        "i5-4c,,,0,20", "i5-4c,,,2,0", "i5-4c,,,2,nan", "i5-4c,,,2,", "i5-4c,,10,11,20");
    CAPTURE(row);
    CHECK_THROWS_WITH(plan_of("machine,design,max_connections,clients,tps\ni5-4c,,10,1,10\n" + row),
                      ContainsSubstring("f.csv:3: "));
}

TEST_CASE("a column or filter that would be ignored is refused") {
    CHECK_THROWS_WITH(plan_of("machine,desing,clients,tps\n"), ContainsSubstring("\"design\"?"));
    CHECK_THROWS_WITH(plan_of("machine,single_client_tps,clients,tps\n"),
                      ContainsSubstring("f.csv:1: the work comes from"));
    const std::string filter =
        GENERATE(as<std::string>{}, "workload", "colour=red", "workload=star,joyn", "clients=1");
    CHECK_THROWS_AS(plan_validation(published, {.filters = {filter}}), InputError);
}

TEST_CASE("the baseline is pg17 with glibc, or else the first, even when filtered out") {
    const Validation validation = plan_of("machine,size,design,allocator,clients,tps\n"
                                          "i5-4c,1,pg17,pool,1,10\n"
                                          "i5-4c,1,pg18,,1,10\n"
                                          "i5-4c,1,pg17,glibc,1,10\n"
                                          "i5-4c,2,pg16,,1,10\n"
                                          "i5-4c,2,pg18,,1,10\n"
                                          "i5-4c,2,pg18,,2,20\n",
                                          {.filters = {"design=pg18"}});
    std::vector<std::optional<std::size_t>> baselines;
    for (const MeasuredCurve& curve : validation.curves)
        baselines.push_back(curve.baseline);
    CHECK(baselines == decltype(baselines){2, 2, std::nullopt, std::nullopt, 3});
    CHECK(validation.curves[3].points.empty());
}

TEST_CASE("a sample has the size asked for, the file's share of each class, and follows its seed") {
    const Validation whole = plan_validation(published, {});
    const Validation sample = plan_validation(published, {.sample = 100});
    const auto contended = scored_lines(sample, PointClass::contended);
    CHECK(contended.size() + scored_lines(sample, PointClass::other).size() == 100);
    const auto expected =
        100 * scored_lines(whole, PointClass::contended).size() / whole.scorable_points;
    CHECK(contended.size() + 2 >= expected);
    CHECK(contended.size() <= expected + 2);

    const auto with_seed = [](std::uint64_t seed) {
        return scored_lines(plan_validation(published, {.sample = 100, .seed = seed}),
                            PointClass::contended);
    };
    CHECK(with_seed(1) == contended);
    CHECK(with_seed(2) != contended);
}

TEST_CASE("errors are symmetric, and one-client points count only in the what-if") {
    Validation validation;
    validation.curves.resize(1);
    validation.curves[0].machine_name = "m";
    validation.curves[0].points = {
        {2, 1, 100, PointClass::other, 100, {}, 400},
        {3, 2, 100, PointClass::contended, 110},
        {4, 4, 100, PointClass::contended, 50},
        {5, 8, 100, PointClass::contended, 150},
    };
    const Score own = score(validation, Scoring::own_work);
    REQUIRE(own.classes.size() == 1);
    CHECK(own.classes[0].points == 3);
    CHECK(own.classes[0].median == Approx(0.5));
    CHECK(own.classes[0].p90 == Approx(0.9));
    CHECK(own.classes[0].bias == Approx(1.1));
    CHECK(own.curves.at(0).worst_point == 2);
    CHECK(score(validation, Scoring::what_if).classes.at(0).median == Approx(3));

    CHECK(errors_beyond(validation, 3.1, 3.1).empty());
    CHECK(errors_beyond(validation, 0.6, 1).size() == 1);
    CHECK(errors_beyond(validation, 0.6, 0.8).size() == 2);
    validation.curves[0].points[1].predicted_tps = 0;
    CHECK(std::isinf(score(validation, Scoring::own_work).classes[0].p90));
}

TEST_CASE("only one-client throughput reaches the model, and a what-if uses the baseline's") {
    const std::string start = "machine,design,clients,tps\n"
                              "i5-4c,pg17,1,10000\ni5-4c,pg18,1,5000\ni5-4c,pg18,2,";
    const Validation validation = run_of(start + "9000\n");
    const std::vector<MeasuredPoint>& points = validation.curves.at(1).points;
    CHECK(points.at(0).predicted_tps == Approx(5000).epsilon(0.02));
    CHECK(points.at(0).what_if_tps.value() == Approx(10000).epsilon(0.05));
    CHECK(points.at(1).predicted_tps > 7500);
    CHECK(run_of(start + "17\n").curves.at(1).points.at(1).predicted_tps ==
          points[1].predicted_tps);

    CHECK_THAT(render_json(validation), ContainsSubstring("\"what_if\":{\"baseline\":2,"));
    const CsvFile rows = parse_csv(split_lines(render_csv(validation), ""), "", {"real_tps"});
    REQUIRE(rows.rows.size() == 3);
    CHECK(std::stod(rows.rows[2].cells.at(rows.find("real_tps").value())) == 9000);
}

TEST_CASE("a fit finds the slowdown that made the curves, and checks it on what it left out") {
    const auto silently = [](std::string_view, std::size_t, std::size_t) {};
    const auto curves = [](const std::vector<double>& rates) {
        std::string text = "machine,workload,clients,tps\n";
        auto rate = rates.begin();
        for (const std::string workload : {"select", "count"})
            for (const int clients : {1, 2, 3, 4})
                text += "i5-4c," + workload + ',' + std::to_string(clients) + ',' +
                        std::to_string(*rate++) + '\n';
        return text;
    };
    Validation made = plan_of(curves(std::vector<double>(8, 2000)),
                              {.machine_changes = {"all_core_slowdown=0.4"}});
    run_validation(made, silently);
    std::vector<double> rates;
    for (const MeasuredCurve& curve : made.curves)
        for (const MeasuredPoint& point : curve.points)
            rates.push_back(point.predicted_tps);

    const Fit fit = fit_machines(plan_of(curves(rates)), false, silently);
    const Machine& machine = fit.machines.at("i5-4c").machine;
    CHECK(machine.all_core_slowdown > 0.25);
    CHECK(machine.validated);
    REQUIRE(fit.leaves_out_workloads);
    for (const MeasuredCurve& curve : fit.left_out.value().curves)
        for (const MeasuredPoint& point : curve.points)
            CHECK(point.predicted_tps == Approx(point.tps).epsilon(0.08));
    CHECK(load_machine(Folder().write("m.conf", render_text(fit))).all_core_slowdown ==
          machine.all_core_slowdown);

    const Fit wild =
        fit_machines(plan_of(curves({2000, 40, 60, 80, 2000, 4e4, 6e4, 8e4})), false, silently);
    CHECK_FALSE(wild.machines.at("i5-4c").machine.validated);
    CHECK(wild.machines.at("i5-4c").machine.calm_error > 1);
}

TEST_CASE("a client faster than the model's gets no work, and the report says so") {
    const Validation validation = run_of("machine,clients,tps\ni5-4c,1,1e9\ni5-4c,2,2e9\n");
    CHECK(validation.curves.at(0).work.steady == Duration::zero());
    CHECK_THAT(render_text(validation), ContainsSubstring("clamped at 0"));
}

}
}
