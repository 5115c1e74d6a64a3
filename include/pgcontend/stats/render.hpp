// Results and snapshots as docs/output.md describes them. Every text ends with a newline.
#pragma once

#include "pgcontend/stats/result.hpp"
#include "pgcontend/stats/snapshot.hpp"

#include <span>
#include <string>

namespace pgcontend {

std::string render_text(const Result& result);
std::string render_json(const Result& result);

// "measured on this machine", or "modelled on" and the machine.
std::string whereabouts(const Result& result);

// A row with a bar for each of a workload's client counts, of which there is at least one.
std::string render_curve(std::span<const Result> curve);

// Of the curve that the prediction belongs to.
std::string render_peak(const Prediction& prediction);

// The columns are the same for every result.
std::string render_csv(const Result& result, bool with_header);

// What happened between two readings of a run; `before` may be empty.
std::string render_progress(const Totals& before, const Totals& now);

std::string render_text(const Snapshot& snapshot);
std::string render_json(const Snapshot& snapshot);

}
