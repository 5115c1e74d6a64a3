#pragma once

#include "stalls.hpp"

namespace pgcontend::rehearse {

// Follows the migration's session from statement to statement, and writes Timeline::statements. It
// does nothing for a migration that has none.
class StatementLog {
public:
    StatementLog(const Migration& migration, StallCounter& stalls, Timeline& timeline);

    void on_step(const Transaction& transaction, std::size_t index, Duration time);
    void on_wait(bool is_waiting, Duration time);
    void on_ending(bool commits, Duration time);

    // The statement whose lock makes a query wait at `step`. If none does, it may still be waiting
    // for another query that one has stalled.
    std::optional<std::size_t> culprit_of(const Step& step, bool others_are_stalled);

    // At the end: moves the timeline's times to where they would be had no work been skipped.
    void restore_skipped_time();

private:
    std::size_t statement_at(std::size_t step) const;

    const Migration& migration_;
    StallCounter& stalls_;
    Timeline& timeline_;
    std::optional<StepPlace> at_;                // Nothing between transactions.
    std::map<std::size_t, Duration> held_since_; // By statement.
    bool has_committed_inside_ = false;          // The current statement.
    Duration waiting_since_{};
    std::size_t last_culprit_ = 0;
};

}
