// Runs a spec on the simulated kernel, in virtual time, and reports as isolationtester does.
#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/study/spec/spec.hpp"

#include <functional>

namespace pgcontend::spec {

enum class Stream : std::uint8_t { output, error };
using Printer = std::function<void(Stream, std::string_view)>;

struct RunOptions {
    // A step is cancelled after this long, and given up after twice as long.
    Duration step_limit = std::chrono::seconds(360);
    // Unless zero, seeds random delays in the tester and the backends, as on a busy machine.
    // Output that changes with it depends on a race.
    std::uint64_t jitter_seed = 0;
};

// False if it stopped early, where isolationtester fails or hangs; Stream::error has the reason.
// Throws an InputError, and what it printed is void, if a statement could not be simulated exactly.
bool run_spec(const Spec& spec, const Settings& settings, const Printer& print,
              const RunOptions& options = {});

enum class SessionState : std::uint8_t { ready, blocked, failed };

// Each session's state a minute after the last step of `turns` was sent. It throws as run_spec
// does.
std::vector<SessionState> states_after(const Spec& spec, const Permutation& turns,
                                       const Settings& settings);
}
