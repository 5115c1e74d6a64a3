#pragma once

#include "connection.hpp"
#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend::spec {

// One backend's advisory lock functions. They throw SqlError and InputError.
class AdvisoryLocks {
public:
    AdvisoryLocks(LockManager& locks, Connection& connection)
        : locks_(locks), connection_(connection) {}

    // Returns the function's result as text.
    std::string call(const AdvisoryCall& call);
    // Takes the lock of a WHERE clause. How often the server takes it depends on the plan, so only
    // unlock_all() may release it.
    void pass(const AdvisoryCall& gate);
    void unlock_all();

private:
    struct Hold {
        LockTag tag;
        LockMode mode;
        bool is_counted;
    };

    bool acquire(const AdvisoryCall& call, bool is_counted);
    bool unlock(const AdvisoryCall& call);

    LockManager& locks_;
    Connection& connection_;
    std::vector<Hold> holds_; // Those of the session.
};

// Refuses a key that is not a constant bigint, or two integers.
LockTag tag_of(const AdvisoryCall& call);

}
