// The parts of a timeline's output that a judgement's has too.
#pragma once

#include "pgcontend/output/json.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"

namespace pgcontend::rehearse {

inline constexpr std::array verdict_keys{"got_through", "gave_up", "cancelled", "unfinished"};

output::Json timeline_json(const Timeline& timeline, const Inputs& inputs);
std::string blocking_text(const Timeline& timeline);

}
