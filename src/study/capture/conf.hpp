// FILE.conf, which the user may have edited since the last capture.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/study/capture.hpp"

namespace pgcontend::capture {

// Whether these lines come from a capture into the file called `workload_name`.
bool is_captured_conf(const std::vector<Line>& lines, const std::string& workload_name);

struct Conf {
    std::string text;
    std::vector<std::string> notices; // One for each edit that overrides what was captured.
};

// `old` with `captured` in place of the values that the user has left alone. It may be empty.
Conf updated_conf(const std::vector<Line>& old, const std::string& workload_name,
                  const Variables& captured);

}
