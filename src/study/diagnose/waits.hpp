// What a session's time goes to, in the classes that the model can tell apart.
#pragma once

#include "pgcontend/observe/recording.hpp"

#include <array>

namespace pgcontend::diagnosis {

using observe::Activity, observe::Pid, observe::Recording, observe::Sample;

enum class Spent : std::uint8_t {
    cpu,   // Active with no wait event, which includes waiting for a CPU.
    sleep, // In pg_sleep(), or between two messages of one statement.
    rows,
    advisory,
    locks, // Any other heavyweight lock.
    lock_manager,
    commit,
    lwlocks, // Any other that is simulated.
    outside,
    idle_in_transaction,
    idle,
};

// An average number of sessions for each.
class Sessions {
public:
    double& operator[](Spent spent) { return counts_[static_cast<std::size_t>(spent)]; }
    double operator[](Spent spent) const { return counts_[static_cast<std::size_t>(spent)]; }
    Sessions& operator+=(const Sessions& other);
    Sessions& operator*=(double factor);

    double active() const;
    double busy() const { return active() + (*this)[Spent::idle_in_transaction]; }
    // Those that wait for a lock or a commit, which more cores would not shorten.
    double queued() const;
    Spent most_active() const;

private:
    std::array<double, static_cast<std::size_t>(Spent::idle) + 1> counts_{};
};

// `wait` is "Type:Event", or empty for none.
Spent spent_in(std::string_view wait);

// For each of the sample's sessions. Background processes count as idle.
std::vector<Spent> spent_in(const Recording& recording, const Sample& sample);

// What a wait that is not simulated usually means, as a clause.
std::string_view meaning_of(std::string_view wait);

}
