#pragma once

#include "pgcontend/backend/client.hpp"
#include "pgcontend/lwlock/condition_variable.hpp"
#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/shmem/layout.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A transaction pooler: clients queue, longest due first, and take whichever backend is free. It
// is not a process of its own; backends serve themselves.
class Pooler {
public:
    Pooler(Layout& layout, std::uint32_t clients);

    // Only before the backends start.
    void admit(const Client& client) { push(client); }

    // Puts back the client just served, if it has more to ask, and waits until one is due. Nothing
    // if interrupted, or if the other backends suffice for the clients that remain.
    std::optional<Client> exchange(Waiter& waiter, const std::optional<Client>& served);

private:
    struct Control {
        LWLock lwlock; // Guards the heap, and what follows.
        Shared<std::uint32_t> size;
        // When an idle backend will next look by itself. One alarm is enough, and more would wake
        // every idle backend for every client.
        Shared<std::optional<Instant>> alarm;
        ConditionVariable idle;
    };

    void push(const Client& client);
    Client pop();
    bool needs_alarm() const;

    Control* control_;
    std::span<Shared<Client>> heap_;
};

}
