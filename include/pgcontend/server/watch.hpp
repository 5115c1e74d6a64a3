// Watches a server through its statistics views. It needs only pg_monitor, changes nothing, and
// keeps no state in its session, so a transaction pooler may stand between.
#pragma once

#include "pgcontend/observe/recording.hpp"
#include "pgcontend/server/target.hpp"

#include <functional>

namespace pgcontend::server {

struct Watch {
    // A timeout that cut a reading of pg_locks short would waste the stall that it had caused.
    Target target{.connection = "", .statement_timeout = std::chrono::seconds(15)};
    Duration time = std::chrono::seconds(30);
    std::vector<std::string> settings; // Those to record.
    bool keeps_text = false;
    std::function<void(Duration watched)> on_progress = [](Duration) {};
};

// Ctrl-C or a lost connection ends it early, with what it has. Throws InputError if the role or the
// server's settings hide the sessions, and ServerError if it got fewer than two samples.
observe::Recording watch(const Watch& request);

}
