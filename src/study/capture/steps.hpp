#pragma once

#include "row_numbers.hpp"

namespace pgcontend::capture {

// A sample with the commonest count of locks.
const Execution& typical_sample(const Variant& variant);

// Turns observations into steps, which name relations by their positions in the layout.
class StepMaker {
public:
    StepMaker(const Layout& layout, Duration round_trip)
        : layout_(layout), round_trip_(round_trip) {}

    std::vector<Step> steps_of(const Variant& variant, RowSteps rows);

private:
    void find_choices(const Variant& variant, const Execution& typical, std::size_t command);
    void find_advisory_keys(const Variant& variant, const Effect& effect, std::size_t command);
    void draw_key();
    void add_effect(const Effect& effect, const std::vector<TimedRowStep>& rows);
    void add_rows(const std::vector<TimedRowStep>& rows, Duration sleep);
    void add_locks(const Effect& effect);
    void add_reads(Oid oid, const Access& access, bool writes);
    std::vector<HeldLock> in_order(const Effect& effect) const;
    std::vector<HeldLock> passing_index_locks(const Effect& effect) const;

    RelationChoice chosen(Oid oid) const;
    LockTarget target_of(const HeldLock& lock) const;
    void compute(step::Compute::Kind kind, Duration time);
    void allocate(step::Allocate::Context context, std::size_t chunks);

    const Layout& layout_;
    Duration round_trip_;
    std::vector<Step> steps_;

    // Of the variant in hand.
    static constexpr std::size_t always = SIZE_MAX;
    std::map<Oid, std::size_t> samples_locking_;
    std::map<std::uint32_t, Oid> last_chosen_; // By the first of each family.
    std::map<Oid, RelationChoice> choices_;    // By table; offsets within its family.
    std::map<std::uint64_t, LockTarget> advisory_targets_;
    std::map<std::uint64_t, LockScope> advisory_scopes_;
    std::map<HeldLock, step::Lock> keyed_session_locks_; // Held now, and chosen by the key.

    // Advisory keys are the users' literals, so they are numbered anew: by lowest key and count.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> advisory_numbers_;
    std::uint64_t next_advisory_number_ = 1;
};

}
