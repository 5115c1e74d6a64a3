#include "target.hpp"

#include "pgcontend/config/csv.hpp"

void pgcontend::fuzz(std::string_view input) {
    const CsvFile file = parse_csv(split_lines(input, "input"), "input", {"clients", "tps"});
    must_hold("the required columns are there",
              [&] { return file.find("clients") && file.find("tps"); });
    for (const CsvRow& row : file.rows) {
        must_hold("a row has a cell for each column",
                  [&] { return row.cells.size() == file.columns.size(); });
        for (const std::string& cell : row.cells)
            csv_text(file.with_decimal_point(cell));
    }
}
