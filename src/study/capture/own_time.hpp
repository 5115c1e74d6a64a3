#pragma once

#include "pgcontend/study/capture.hpp"

namespace pgcontend::capture {

// The server's times include its locking, pinning and allocating, which a replay really does again.
// This times each transaction without its compute steps, and takes that much out of them.
void deduct_own_time(Workload& workload, const Variables& server_settings);

}
