#pragma once

#include "pgcontend/config/csv.hpp"

namespace pgcontend {

// The numbers decide it if they can, and otherwise the separator: semicolons go with commas.
bool has_decimal_commas(const std::vector<CsvRow>& rows, char separator);
bool has_unclear_marks(const std::vector<CsvRow>& rows, char separator);

}
