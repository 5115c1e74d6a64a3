#pragma once

#include "pgcontend/config/csv.hpp"

namespace pgcontend {

// Sets `decimal_commas` and `unclear_marks`. The numbers decide if they can, and otherwise the
// separator: semicolons go with commas.
void settle_decimal_marks(CsvFile& file, char separator);

}
