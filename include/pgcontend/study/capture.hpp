// From a real server, or from CSV files of its views, to a workload. See docs/capture.md.
#pragma once

#include "pgcontend/workload/workload.hpp"

#include <functional>
#include <map>

namespace pgcontend::capture {

enum class QueryMode : std::uint8_t { simple, extended, prepared };

using Variables = std::map<std::string, std::string>;

struct Request {
    std::string connection; // For libpq: a database, a connection string or a URI.

    std::vector<std::string> scripts; // FILE or FILE@WEIGHT.
    Variables variables;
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
    Duration statement_timeout = std::chrono::seconds(5);
    Duration lock_timeout = std::chrono::milliseconds(200);

    std::function<void(std::string_view)> warn = [](std::string_view) {};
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
