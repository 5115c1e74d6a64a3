#include "advisory_locks.hpp"

#include "pgcontend/config/input_error.hpp"
#include "table_commands.hpp"
#include "values.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

LockMode mode_of(const AdvisoryCall& call) {
    return call.is_shared ? LockMode::share : LockMode::exclusive;
}

}

LockTag tag_of(const AdvisoryCall& call) {
    const bool is_pair = call.key.size() == 2;
    std::uint64_t key = 0;
    for (const Expression& part : call.key) {
        const Value value = evaluate(part);
        if (value.is_null ||
            (value.type != Type::integer && (is_pair || value.type != Type::bigint)))
            throw InputError("an advisory lock's key must be a bigint or two integers");
        key = is_pair ? key << 32 | static_cast<std::uint32_t>(value.number)
                      : static_cast<std::uint64_t>(value.number);
    }
    LockTag tag = LockTag::advisory(key);
    if (is_pair) tag.field4 = 2;
    return tag;
}

std::string AdvisoryLocks::call(const AdvisoryCall& call) {
    switch (call.action) {
    case AdvisoryCall::Action::try_lock:
        return acquire(call, true) ? "t" : "f";
    case AdvisoryCall::Action::unlock:
        return unlock(call) ? "t" : "f";
    case AdvisoryCall::Action::lock:
        acquire(call, true);
        break;
    case AdvisoryCall::Action::unlock_all:
        unlock_all();
    }
    return {};
}

void AdvisoryLocks::pass(const AdvisoryCall& gate) {
    acquire(gate, false);
}

bool AdvisoryLocks::acquire(const AdvisoryCall& call, bool is_counted) {
    const LockRequest request{tag_of(call), mode_of(call),
                              call.is_for_transaction ? LockScope::transaction : LockScope::session,
                              call.action == AdvisoryCall::Action::try_lock};
    const LockResult result = locks_.acquire(request);
    if (result == LockResult::not_available) return false;
    require_granted(locks_, result);
    if (!call.is_for_transaction) holds_.push_back({request.tag, request.mode, is_counted});
    return true;
}

bool AdvisoryLocks::unlock(const AdvisoryCall& call) {
    const LockTag tag = tag_of(call);
    const LockMode mode = mode_of(call);
    const auto hold = std::find_if(holds_.rbegin(), holds_.rend(), [&](const Hold& held) {
        return held.tag == tag && held.mode == mode;
    });
    if (hold == holds_.rend()) {
        connection_.reply(Message::Kind::notice,
                          fmt::format("WARNING:  you don't own a lock of type {}",
                                      call.is_shared ? "ShareLock" : "ExclusiveLock"));
        return false;
    }
    if (!hold->is_counted)
        throw InputError("how often a WHERE clause took this lock depends on the plan; release it "
                         "with pg_advisory_unlock_all()");
    holds_.erase(std::next(hold).base());
    return locks_.release(tag, mode, LockScope::session);
}

void AdvisoryLocks::unlock_all() {
    for (; !holds_.empty(); holds_.pop_back())
        locks_.release(holds_.back().tag, holds_.back().mode, LockScope::session);
}

}
