#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace pgcontend {

// The backend processes, by slot. None outlives this object, or the process that owns it.
class Children {
public:
    // A backend that ended in any way but by returning.
    struct Crash {
        int signal = 0; // Zero: it exited with a status.
        std::string cause;
    };

    explicit Children(std::uint32_t capacity);
    ~Children() { kill_all(); }
    Children(const Children&) = delete;
    Children& operator=(const Children&) = delete;

    // Runs `body` in a new process, which takes the next slot. Throws if there can be no more.
    pid_t spawn(const std::function<void()>& body);

    // Learns which have ended, been suspended or been resumed. Never waits.
    std::optional<Crash> poll();

    // With SIGKILL, which also ends one that is suspended, or is waiting for a dead one's latch.
    void kill_all();

    std::uint32_t alive() const { return alive_; }
    bool any_suspended() const { return suspended_ > 0; }
    // Says which backend holds things up: a suspended one if there is one, or the first alive.
    std::string straggler() const;

private:
    enum class State : std::uint8_t { running, suspended, ended };
    struct Child {
        pid_t pid = 0;
        State state = State::running;
    };

    void change(Child& child, State state);
    std::string label(const Child& child) const;

    std::vector<Child> children_;
    std::uint32_t alive_ = 0;
    std::uint32_t suspended_ = 0;
};

}
