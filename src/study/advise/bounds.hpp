#pragma once

#include "pgcontend/study/advise.hpp"

namespace pgcontend::advising {

// Where some lock counts are upper bounds, the truth lies between the advice for full pruning and
// that for none. This cuts the first down to what holds for both.
void reconcile(Advice& least, const Advice& most);

}
