// Most holds are shorter than a sleep and a wake-up, so a refused backend first watches the word
// for a while. It only reads, and tries again when the lock looks free.

#include "pgcontend/lwlock/protocol.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

constexpr std::string_view spin_won = "LWLocks won by spinning";

const DesignSetting lwlock_spins{types::integer(1, 1'000'000),
                                 {.key = "lwlock_spins",
                                  .initial = "100",
                                  .help = "looks at the lock before a backend sleeps."}};

class Spin final : public LWLockProtocol {
public:
    explicit Spin(const Settings& settings) : spins_(lwlock_spins.of(settings)) {}

    bool insist(LWLock& lock, Waiter&, LWLockMode mode) override {
        for (std::int64_t spin = 0; spin < spins_; ++spin) {
            pause();
            if (lock.state().load(relaxed).admits(mode) && lock.attempt(mode)) {
                mark_reached(spin_won);
                return true;
            }
        }
        return false;
    }

private:
    std::int64_t spins_;
};

const Declared<LWLockDesign> design{{.name = "spin",
                                     .help = "spin before sleeping",
                                     .position = 3,
                                     .settings = {&lwlock_spins},
                                     .sizes = {{&lwlock_spins, 3}},
                                     .paths = {{spin_won}}},
                                    {.make = construct<Spin>}};

}

}
