// From a real server, or from CSV files of its views, to a workload. See docs/capture.md.
#pragma once

#include "pgcontend/server/target.hpp"
#include "pgcontend/sql/client.hpp"
#include "pgcontend/workload/workload.hpp"

#include <functional>
#include <map>

namespace pgcontend::capture {

using sql::QueryMode;
using Variables = std::map<std::string, std::string>;

struct Request {
    server::Target target;

    std::vector<std::string> scripts;  // FILE or FILE@WEIGHT.
    std::vector<std::string> builtins; // The same, with the names of pgbench's -b.
    Variables variables;
    std::optional<std::int64_t> scale;
    bool live_statements = false; // From the server's pg_stat_statements.
    std::string statements_csv;
    std::string parameters_csv;
    std::size_t top = 20;
    std::string locks_csv; // Excludes all of the above.

    QueryMode mode = QueryMode::simple;
    std::size_t samples = 32;
    double replan_share = 0;
    bool round_trips = false; // Replay them, as CPU time.
    bool allow_writes = false;
    bool anonymise = false;

    std::function<void(std::string_view)> warn = [](std::string_view) {};
    std::function<void(const char* what, std::size_t done, std::size_t total)> progress =
        [](auto...) {};
};

struct Capture {
    Workload workload;
    Variables settings; // By pgcontend's keys.
    std::string report; // For people.
};

// Throws InputError for bad input, and std::runtime_error if the server refuses or a signal
// interrupts.
Capture capture(const Request& request);

// Throws InputError unless save() can be expected to work, and to replace only a workload.
void check_destination(const std::string& path, const Request& request);

// Writes `path` and `path`.conf, in which the user's edits stay. Neither is replaced until both are
// complete.
void save(const Capture& capture, const std::string& path, const Request& request);

}
