// Yura Sokolov's other variant: map the page to no buffer first, then find a victim and fill the
// entry in. Only the backend that left the placeholder evicts, so no eviction is wasted. The others
// sleep on a BufferEvict lock or, as Kyotaro Horiguchi suggested, on a condition variable.

#include "designs.hpp"
#include "under_evict_lock.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// Whatever happens, the placeholder has gone when this returns. The page is read only after that,
// so a failed read leaves what it does in every design: a mapped buffer for the next to read into.
// `announce` is called, with no partition held, if there was a placeholder of ours to wait for.
template <class Announce>
Claim reserve_and_fill(BufferAccess& access, const HashedPage& page, Announce announce) {
    BufferMapping& mapping = access.pool.mapping;
    {
        const LWLockGuard partition = mapping.hold(access.waiter, page, LWLockMode::exclusive);
        if (const auto existing = mapping.insert(access.waiter, page, BufferMapping::placeholder))
            return access.pin_mapped(*existing);
    }
    const BufferAccess::Victim victim = access.evict_for(page);
    const Claim claim = [&] {
        const LWLockGuard partition = mapping.hold(access.waiter, page, LWLockMode::exclusive);
        if (victim.failure) {
            mapping.erase(access.waiter, page);
            return *victim.failure;
        }
        mapping.fill_placeholder(page, victim.buffer);
        return access.assign(victim.buffer, page.tag);
    }();
    announce();
    return claim;
}

class UnderEvictLock final : public Replacement {
public:
    explicit UnderEvictLock(BufferAccess& access) : access_(access) {}

    // The lock comes first, so that whoever sees the placeholder has something to sleep on.
    Claim allocate(const HashedPage& page) override {
        return under_evict_lock(access_, page,
                                [&] { return reserve_and_fill(access_, page, [] {}); });
    }

    void await_placeholder(const HashedPage& page) override {
        const LWLockGuard passing(evict_lock_of(access_, page), access_.waiter, LWLockMode::shared,
                                  "LWLock:BufferEvict"_wait);
    }

private:
    BufferAccess& access_;
};

class WithConditionVariable final : public Replacement {
public:
    explicit WithConditionVariable(BufferAccess& access) : access_(access) {}

    Claim allocate(const HashedPage& page) override {
        return reserve_and_fill(access_, page, [&] { gone(page).broadcast(access_.waiter); });
    }

    void await_placeholder(const HashedPage& page) override {
        const BufferMapping& mapping = access_.pool.mapping;
        gone(page).await(access_.waiter, "IPC:BufferPlaceholder"_wait, [&] {
            const LWLockGuard partition = mapping.hold(access_.waiter, page, LWLockMode::shared);
            return mapping.find(page) != BufferMapping::placeholder;
        });
    }

private:
    ConditionVariable& gone(const HashedPage& page) const {
        return access_.pool.placeholder_gone[page.hash % access_.pool.placeholder_gone.size()];
    }

    BufferAccess& access_;
};

}

std::unique_ptr<Replacement> make_placeholder(const Settings& settings, BufferAccess& access) {
    if (settings.placeholder_wait == PlaceholderWait::condition_variable)
        return std::make_unique<WithConditionVariable>(access);
    return std::make_unique<UnderEvictLock>(access);
}

}
