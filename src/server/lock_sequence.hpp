#pragma once

#include "table_work.hpp"

namespace pgcontend::server {

// Makes one list for each statement, of the locks that were seen at gates and those that only
// pg_locks showed.
class LockSequence {
public:
    // `seen` is in order. `held` is what the transaction has at the statement's end, and `survey`
    // the relations as it began.
    std::vector<TracedStep> complete(const std::vector<TracedStep>& seen,
                                     const ModesByRelation& held, const Survey& survey);
    void end_transaction() { listed_.clear(); }

private:
    bool adds_nothing(const TracedStep& lock, const Survey& survey) const;

    ModesByRelation listed_; // In this transaction, and still held.
};

}
