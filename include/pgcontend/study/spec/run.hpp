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
bool run_spec(const Spec& spec, const Settings& settings, const Printer& print,
              const RunOptions& options = {});

// By session: whether it is still blocked a minute after the last step of `turns` was sent.
std::vector<bool> blocked_after(const Spec& spec, const Permutation& turns,
                                const Settings& settings);

}
