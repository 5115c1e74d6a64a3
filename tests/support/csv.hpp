// The reference measurements in tests/data, which have a header and no quoted fields.
#pragma once

#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using CsvRow = std::map<std::string, std::string>;

// `name` is a file in tests/data, such as "lock-counts.csv". Throws rather than return no rows, so
// that a loop over the result cannot pass by checking nothing.
inline std::vector<CsvRow> read_csv(const std::string& name) {
    const auto path = PGCONTEND_SOURCE_DIR "/tests/data/" + name;
    std::ifstream file(path);
    std::string header;
    std::getline(file, header);

    std::vector<CsvRow> rows;
    for (std::string line; std::getline(file, line);) {
        std::istringstream columns(header);
        std::istringstream fields(line);
        auto& row = rows.emplace_back();
        for (std::string column; std::getline(columns, column, ',');)
            std::getline(fields, row[column], ',');
    }
    if (rows.empty()) throw std::runtime_error("no rows in " + path);
    return rows;
}
