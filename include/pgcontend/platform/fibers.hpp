#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

namespace pgcontend {

// The stacks that a scheduler switches between; it decides the order.
//
// A fiber that has not finished is abandoned, not unwound, since its guards would take LWLocks.
// So keep whatever owns memory outside it.
class Fibers {
public:
    using Id = std::uint32_t;
    // The thread's own stack.
    static constexpr Id host = 0;

    Fibers();
    ~Fibers();

    // Ids count from 1. When `body` returns, control goes to the host.
    Id spawn(std::function<void()> body);
    // In the host, rethrows what a fiber's body threw.
    void switch_to(Id next);

    Id current() const { return current_; }
    bool is_finished(Id fiber) const;

private:
    struct Fiber;

    std::vector<std::unique_ptr<Fiber>> fibers_;
    Id current_ = host;
    Id previous_ = host;
    std::exception_ptr thrown_;
};

}
