#pragma once

#include "modelled_cluster.hpp"

#include "pgcontend/engine/model/model.hpp"

namespace pgcontend {

// One run, for one placement of the OIDs. It leaves hottest_relations and the peak unset.
Result simulate(const ModelInput& input, const ModelObserver& observer);

}
