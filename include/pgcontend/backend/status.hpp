// What an onlooker sees of a running cluster. Nothing is latched while it is read, so the parts
// may disagree slightly, and in a damaged segment any number may be nonsense; enums are valid.
#pragma once

#include "pgcontend/buffer/status.hpp"
#include "pgcontend/lock/status.hpp"
#include "pgcontend/lwlock/wait_event.hpp"

namespace pgcontend {

enum class BackendState : std::uint8_t { starting, idle, active, stopped };

// A row of pg_stat_activity.
struct BackendStatus {
    std::uint32_t slot = 0;
    std::int32_t pid = 0;
    BackendState state = BackendState::starting;
    WaitEvent wait_event = WaitEvent::none;
    std::uint32_t group = 0; // Of the client that it serves, or served last.
    std::uint64_t commits = 0;
};

}
