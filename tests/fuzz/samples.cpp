#include "target.hpp"

#include "pgcontend/sql/outline.hpp"
#include "pgcontend/study/diagnose.hpp"

namespace pgcontend {

void fuzz(std::string_view input) {
    must_hold("any text has a name", [&] { return !sql::glance_at(input).outline.name().empty(); });
    const auto rewritten = [](const std::string& text) {
        return diagnosis::write_samples(diagnosis::parse_samples(text, "fuzz"));
    };
    const std::string written = rewritten(std::string(input));
    must_hold("written samples read back the same", [&] { return rewritten(written) == written; });
}

}
