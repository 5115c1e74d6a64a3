// The model's side of calibrate's benchmark of lost races.
#include "modelled_machine.hpp"

#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/platform/memory.hpp"

namespace pgcontend {

double predict_retry_share(const Machine& machine, Duration work) {
    constexpr std::uint32_t cores = 2;
    constexpr std::uint32_t additions = 20'000;
    const AnonymousMemory memory(cache_line_bytes);
    auto& word = *reinterpret_cast<Atomic<std::uint32_t>*>(memory.memory().data());
    ModelledMachine model(machine, memory.memory(), cores, cores, 1);
    const WaitEvent never_waits = WaitEvent::none;
    for (std::uint32_t core = 0; core < cores; ++core)
        model.launch(
            [&word, work, core] {
                Random random(core);
                for (std::uint32_t addition = 0; addition < additions; ++addition) {
                    std::uint32_t seen = word.load(relaxed);
                    while (!word.compare_exchange(seen, seen + 1, acquiring)) {
                    }
                    compute(
                        Duration(random.below(2 * static_cast<std::uint32_t>(work.count()) + 1)));
                }
            },
            never_waits);
    model.run();
    return quotient(model.retries(), cores * additions);
}

}
