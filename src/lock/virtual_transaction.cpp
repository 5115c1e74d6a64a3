#include "pgcontend/lock/virtual_transaction.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

bool VirtualTransaction::begin() {
    charge(Work::routine);
    last_id_ = last_id_ % UINT32_MAX + 1;
    const bool is_fast = shared_.weak != nullptr;
    if (!is_fast && !enter_in_main_table(waiter_.slot(), last_id_)) return false;

    FastPathHeader& header = shared_.headers[waiter_.slot()];
    const LWLockGuard guard = hold(waiter_.slot(), LWLockMode::exclusive);
    header.transaction.set(last_id_);
    header.transaction_is_fast.set(is_fast);
    running_ = true;
    return true;
}

void VirtualTransaction::end() {
    if (!std::exchange(running_, false)) return;
    FastPathHeader& header = shared_.headers[waiter_.slot()];
    {
        const LWLockGuard guard = hold(waiter_.slot(), LWLockMode::exclusive);
        header.transaction.set(0);
        if (std::exchange(header.transaction_is_fast.edit(), false)) return;
    }
    const HashedTag tag(LockTag::virtual_transaction(waiter_.slot(), last_id_));
    shared_.table.refind_and_release(waiter_, tag, LockMode::exclusive);
}

std::uint32_t VirtualTransaction::current(Slot owner) const {
    const LWLockGuard guard = hold(owner, LWLockMode::shared);
    return shared_.headers[owner].transaction.get();
}

VirtualTransaction::Exposure VirtualTransaction::expose(Slot owner, std::uint32_t id) {
    FastPathHeader& header = shared_.headers[owner];
    const LWLockGuard guard = hold(owner, LWLockMode::exclusive);
    if (header.transaction.get() != id) return Exposure::ended;
    if (header.transaction_is_fast.get()) {
        if (!enter_in_main_table(owner, id)) return Exposure::out_of_shared_memory;
        header.transaction_is_fast.set(false);
    }
    return Exposure::in_main_table;
}

bool VirtualTransaction::enter_in_main_table(Slot owner, std::uint32_t id) {
    const HashedTag tag(LockTag::virtual_transaction(owner, id));
    const LWLockGuard partition = shared_.table.hold_partition(waiter_, tag.hash);
    return shared_.table.adopt(waiter_, tag, owner, LockMode::exclusive);
}

}
