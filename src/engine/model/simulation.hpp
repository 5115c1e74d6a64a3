#pragma once

#include "modelled_cluster.hpp"

#include "pgcontend/engine/model/model.hpp"
#include "stopping_rule.hpp"

namespace pgcontend {

// One run, for one placement of the OIDs. It sets only what one run can know of the prediction.
Result simulate(const ModelInput& input, Precision precision, const ModelObserver& observer);

}
