#pragma once

#include "script.hpp"

namespace pgcontend::capture {

// A row of pg_stat_statements.
struct StatementRow {
    std::string queryid;
    std::string query;
    double calls = 0;
    double mean_exec_ms = 0;
};

std::vector<StatementRow> read_statements(const Request& request);

// The most called of those that have a plan, with their sample parameters.
std::vector<Script> top_statements(std::vector<StatementRow> rows, const Request& request);

}
