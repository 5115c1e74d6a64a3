#pragma once

#include "pgcontend/lock/local_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Which savepoint owns each hold on a lock, the job of PostgreSQL's resource owners. Holds taken
// within savepoints are listed in order, and a savepoint owns those from its mark on. The rest are
// the transaction's own, and cost nothing here.
class SavepointJournal {
public:
    std::size_t depth() const { return marks_.size(); }
    void open() { marks_.push_back(holds_.size()); }

    void add(LocalLock& lock) {
        if (marks_.empty()) return;
        holds_.push_back({&lock, lock.last_in_journal});
        lock.last_in_journal = static_cast<std::uint32_t>(holds_.size());
    }

    // Takes one hold on the lock away from the innermost owner. False if that has none.
    bool remove(LocalLock& lock) {
        if (marks_.empty()) return lock.transaction_holds > 0;
        if (lock.last_in_journal <= marks_.back()) return false;
        forget(holds_[lock.last_in_journal - 1]);
        return true;
    }

    // Ends the innermost savepoint, whose holds pass to the owner around it.
    void close() {
        if (marks_.size() == 1)
            clear();
        else
            marks_.pop_back();
    }

    // Ends the innermost savepoint, and passes each of its holds to `drop`.
    template <class Drop>
    void unwind(Drop drop) {
        for (; holds_.size() > marks_.back(); holds_.pop_back())
            if (LocalLock* const lock = forget(holds_.back())) drop(*lock);
        marks_.pop_back();
    }

    void clear() {
        while (!marks_.empty())
            unwind([](LocalLock&) {});
    }

private:
    // Positions count from 1, so that zero is none.
    struct Hold {
        LocalLock* lock;        // Null once removed.
        std::uint32_t previous; // The position of the hold before it on the same lock.
    };

    static LocalLock* forget(Hold& hold) {
        if (hold.lock != nullptr) hold.lock->last_in_journal = hold.previous;
        return std::exchange(hold.lock, nullptr);
    }

    std::vector<Hold> holds_;
    std::vector<std::size_t> marks_;
};

}
