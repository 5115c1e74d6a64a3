// The real programs, as a user runs them.
#pragma once

#include "process.hpp"
#include "support/catch.hpp"
#include "support/segment_name.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

namespace pgcontend {

using Json = nlohmann::json;
using Outcome = ProcessOutcome;

inline const std::string pgcontend_path = PGCONTEND_TOOLS_DIR "/pgcontend";
inline const std::string stat_path = PGCONTEND_TOOLS_DIR "/pgcontend-stat";

inline Words split(const std::string& text, const char* separators = " ") {
    Words words;
    boost::split(words, text, boost::is_any_of(separators));
    return words;
}

inline Outcome run_pgcontend(const std::string& arguments) {
    return Process(pgcontend_path, split(arguments)).finish();
}

inline Outcome run_stat(const std::string& arguments) {
    return Process(stat_path, split(arguments)).finish();
}

inline Json json_of(const Outcome& outcome) {
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
}

inline void check_refused(const Outcome& outcome, const std::string& reason) {
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, ContainsSubstring(reason));
}

}
