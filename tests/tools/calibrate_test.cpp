#include "programs.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <sched.h>

namespace pgcontend {
namespace {

namespace fs = std::filesystem;

std::string line_for(const std::string& key, const std::string& file) {
    for (const std::string& line : split(file, "\n"))
        if (line.starts_with(key + " = ")) return line;
    return "";
}

// Calibrates, and checks what holds on any host.
std::string calibrate_through(Words launcher) {
    std::string folder = fs::temp_directory_path() / "calibrate-test.XXXXXX";
    REQUIRE(mkdtemp(folder.data()) != nullptr);
    launcher.insert(launcher.begin(), "TMPDIR=" + folder);
    launcher.insert(launcher.end(), {pgcontend_path, "calibrate"});
    const Outcome outcome = Process("/usr/bin/env", launcher).finish();
    CHECK(fs::is_empty(folder));

    const std::string path = folder + "/host.conf";
    std::ofstream(path) << outcome.out;
    const Outcome run = Process(pgcontend_path, {"run", "--machine", path}).finish();
    fs::remove_all(folder);

    INFO(outcome.err << run.err);
    REQUIRE(outcome.status == 0);
    CHECK(run.status == 0);
    CHECK_THAT(run.out + run.err, ContainsSubstring("not been validated"));
    CHECK_THAT(line_for("open_time", outcome.out), ContainsSubstring("# measured"));
    return outcome.out;
}

TEST_CASE("calibrate prints a machine file that says where each value comes from") {
    const std::string file = calibrate_through({});
    CHECK(line_for("format", file) == "format = 1");
    std::istringstream lines(file);
    for (std::string line; std::getline(lines, line);)
        if (line != "format = 1") CHECK_THAT(line, ContainsSubstring("# "));
}

TEST_CASE("calibrate keeps to the CPUs that it may use") {
    const std::string file = calibrate_through({"taskset", "-c", std::to_string(sched_getcpu())});
    for (const std::string key : {"sockets", "cores_per_socket", "threads_per_core"})
        CHECK_THAT(line_for(key, file), ContainsSubstring(" = 1 "));
    for (const std::string key : {"cluster_transfer_ns", "socket_transfer_ns", "wake_latency"})
        CHECK_THAT(line_for(key, file), ContainsSubstring("# default"));
}

}
}
