#pragma once

#include "pgcontend/output/json.hpp"
#include "pgcontend/study/advise.hpp"

namespace pgcontend {

// The fields of render_json(), for a document that adds its own.
output::Json json_of(const Advice& advice);

}
