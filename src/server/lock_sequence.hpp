#pragma once

#include "table_work.hpp"

#include <set>

namespace pgcontend::server {

// Makes one list for each statement, of the locks that were seen at gates and those that only
// pg_locks showed.
class LockSequence {
public:
    // `seen` is in order. `held` is what the transaction has at the statement's end, and `survey`
    // the relations as it began.
    std::vector<TracedStep> complete(const std::vector<TracedStep>& seen,
                                     const ModesByRelation& held, const Survey& survey);
    void end_transaction() { *this = {}; }

private:
    bool adds_nothing(const TracedStep& lock, const Survey& survey,
                      const ModesByRelation& own) const;

    // Of this transaction.
    ModesByRelation held_;
    ModesByRelation listed_;    // And still held.
    std::set<Oid> uncommitted_; // It made them, so nobody else can ask for their locks.
};

}
