// A run's profile, as docs/profile.md describes it. Every text ends with a newline.
#pragma once

#include "pgcontend/output/json.hpp"
#include "pgcontend/stats/result.hpp"

namespace pgcontend {

std::string profile_text(const Result& result);
output::Json profile_json(const Result& result);

// For flamegraph.pl and its like, in nanoseconds of backend time.
std::string render_folded(const Result& result);
// In the Trace Event Format, which Perfetto opens. Each run is a process, and each backend a
// thread.
std::string render_timeline(std::span<const Result> results);

// The dearest cache line and the LWLock site that blocks most, in words, if they cost enough to
// matter.
std::vector<std::string> evidence_in(const Result& result);

}
