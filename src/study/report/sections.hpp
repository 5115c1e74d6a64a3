// A section for each kind of result.
#pragma once

#include "measurements.hpp"

namespace pgcontend::report {

// Each group is one of SeriesSet's.
Section runs_section(std::vector<Series> group, RealCurves& real);
Section measurements_section(const std::vector<Series>& group);

// Each takes one JSON object.
Section advice_section(const Field& advice);
Section rehearsal_section(const Field& rehearsal);
Section validation_section(const Field& validation);
Section reproduction_section(const Field& reproduction);

// A diagnosis has a page of its own, which opens with its answers.
std::vector<Answer> diagnosis_answers(const Field& diagnosis);
std::vector<Section> diagnosis_sections(const Field& diagnosis);
inline constexpr const char* blocking_title = "Who blocked whom";
// With `only_outages`, just those in which one session stopped the others.
std::string blocking_trees(const Field& diagnosis, bool only_outages);

// As SQL, in which all else is a comment.
std::string how_to_make(const Field& remedy);

}
