// Yura Sokolov's other variant: map the page to no buffer first, then find a victim and fill the
// entry in. Only the backend that left the placeholder evicts, so no eviction is wasted. The others
// sleep on a BufferEvict lock or, as Kyotaro Horiguchi suggested, on a condition variable.

#include "evict_locks.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const DesignSetting placeholder_wait{
    types::word({"evict_lock", "condition_variable"}),
    {.key = "placeholder_wait",
     .initial = "evict_lock",
     .help = "what a backend sleeps on when it finds another's placeholder.",
     .after = "buffer_replacement"}};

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

class UnderEvictLock final : public WithEvictLocks {
public:
    using WithEvictLocks::WithEvictLocks;

    // The lock comes first, so that whoever sees the placeholder has something to sleep on.
    Claim allocate(BufferAccess& access, const HashedPage& page) const override {
        return under_evict_lock(access, page,
                                [&] { return reserve_and_fill(access, page, [] {}); });
    }

    void await_placeholder(BufferAccess& access, const HashedPage& page) const override {
        const LWLockGuard passing(lock_of(page), access.waiter, LWLockMode::shared,
                                  "LWLock:BufferEvict"_wait);
    }
};

class WithConditionVariable final : public Replacement {
public:
    WithConditionVariable(Layout& layout, const Settings& settings)
        : gone_(layout.take<ConditionVariable>("buffer_mapping", evict_locks.of(settings))) {}

    Claim allocate(BufferAccess& access, const HashedPage& page) const override {
        return reserve_and_fill(access, page, [&] { gone(page).broadcast(access.waiter); });
    }

    void await_placeholder(BufferAccess& access, const HashedPage& page) const override {
        const BufferMapping& mapping = access.pool.mapping;
        gone(page).await(access.waiter, "IPC:BufferPlaceholder"_wait, [&] {
            const LWLockGuard partition = mapping.hold(access.waiter, page, LWLockMode::shared);
            return mapping.find(page) != BufferMapping::placeholder;
        });
    }

private:
    ConditionVariable& gone(const HashedPage& page) const {
        return gone_[page.hash % gone_.size()];
    }

    std::span<ConditionVariable> gone_;
};

std::unique_ptr<Replacement> make(Layout& layout, const Settings& settings) {
    if (placeholder_wait.of(settings) == "condition_variable")
        return std::make_unique<WithConditionVariable>(layout, settings);
    return std::make_unique<UnderEvictLock>(layout, settings);
}

const Declared<ReplacementDesign> design{
    {.name = "placeholder",
     .help = "after reserving the new page's entry",
     .position = 4,
     .settings = {&placeholder_wait, &evict_locks},
     .sizes = {{&evict_locks, 2}},
     .tests = {"evict_locks=5", "placeholder_wait=condition_variable evict_locks=5"}},
    {.make = make, .has_placeholders = true}};

}

}
