#include "pgcontend/config/input_error.hpp"
#include "tester.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

void report_unused_steps(const Spec& spec, const Printer& print) {
    if (spec.permutations.empty()) return;
    std::set<std::string_view> unused;
    for (const Step& step : spec.steps)
        unused.insert(step.name);
    for (const Permutation& turns : spec.permutations)
        for (const Turn& turn : turns)
            unused.erase(spec.steps[turn.step].name);
    for (const std::string_view name : unused)
        print(Stream::error, fmt::format("unused step name: {}\n", name));
}

void run_every_interleaving(const Spec& spec, Tester& tester) {
    std::vector<std::size_t> order; // Whose turn each is.
    for (const Step& step : spec.steps)
        order.push_back(step.session);
    do {
        std::vector<std::size_t> taken(spec.sessions.size());
        Permutation turns;
        for (const std::size_t session : order)
            turns.push_back({spec.sessions[session].steps[taken[session]++], {}});
        tester.start(turns);
        tester.finish();
    } while (std::ranges::next_permutation(order).found);
}

}

bool run_spec(const Spec& spec, const Settings& settings, const Printer& print,
              const RunOptions& options) {
    Server server(settings, spec.sessions.size(), options.jitter_seed);
    Tester tester(spec, server, print, options.step_limit);
    report_unused_steps(spec, print);
    print(Stream::output, fmt::format("Parsed test spec with {} sessions\n", spec.sessions.size()));

    bool is_complete = false;
    server.serve([&] {
        try {
            if (spec.permutations.empty()) run_every_interleaving(spec, tester);
            for (const Permutation& turns : spec.permutations) {
                tester.start(turns);
                tester.finish();
            }
            is_complete = true;
        } catch (const Tester::Stop& stop) {
            print(Stream::error, stop.reason);
        }
    });
    if (server.refusal()) throw InputError(*server.refusal());
    return is_complete;
}

std::vector<SessionState> states_after(const Spec& spec, const Permutation& turns,
                                       const Settings& settings) {
    const Printer silence = [](Stream, std::string_view) {};
    Server server(settings, spec.sessions.size(), 0);
    Tester tester(spec, server, silence, RunOptions{}.step_limit);
    std::vector<SessionState> states(spec.sessions.size(), SessionState::blocked);
    server.serve([&] {
        try {
            tester.start(turns);
        } catch (const Tester::Stop&) {
            return;
        }
        sleep(std::chrono::minutes(1));
        for (std::size_t session = 0; session < states.size(); ++session)
            if (!server.is_blocked(session))
                states[session] = server.backend(session).is_in_failed_block()
                                      ? SessionState::failed
                                      : SessionState::ready;
    });
    if (server.refusal()) throw InputError(*server.refusal());
    return states;
}

}
