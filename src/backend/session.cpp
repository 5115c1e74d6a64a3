#include "pgcontend/backend/session.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

LockResult Session::begin() {
    transaction_id_ = 0;
    return locks.begin_transaction();
}

HeldLocks Session::end(Ending ending) {
    drop_pins(held_pins_.size());
    buffers.check_for_leaks();
    return locks.release_all(ending);
}

std::uint32_t Session::transaction_id() {
    if (transaction_id_ == 0) transaction_id_ = cluster_.next_transaction_id();
    return transaction_id_;
}

void Session::drop_pins(std::size_t count) {
    for (; count > 0 && !held_pins_.empty(); --count) {
        buffers.unpin(held_pins_.back());
        held_pins_.pop_back();
    }
}

}
