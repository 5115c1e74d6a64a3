// What a workload's clients run, taken over all its groups.
#pragma once

#include "pgcontend/workload/workload.hpp"

#include <algorithm>
#include <vector>

namespace pgcontend {

// Those that are not idle, and keep going.
std::uint32_t working_clients(const Workload& workload);

// Those that have such a client, in order.
std::vector<std::uint32_t> working_tenants(const Workload& workload);

// For each group, its share of all transactions: by its rate or, if it has none, by how often its
// clients could run theirs with no contention.
std::vector<double> group_shares(const Workload& workload);

// Transactions a second, of the working groups that have a rate.
double total_rate(const Workload& workload);
// The same if every working group has one. Otherwise the server decides the rate.
std::optional<double> offered_rate(const Workload& workload);

// For each transaction, its share of all that are run.
std::vector<double> transaction_shares(const Workload& workload);

template <class Test>
bool any_step_run(const Workload& workload, Test test) {
    const std::vector<double> shares = transaction_shares(workload);
    for (std::size_t number = 0; number < shares.size(); ++number)
        if (shares[number] > 0 && std::ranges::any_of(workload.transactions[number].steps, test))
            return true;
    return false;
}

// The most row locks that one transaction can hold, counting each mode of each version.
std::uint32_t most_row_stamps(const Workload& workload);

// The workload's own coverage, and the gap left by writes that name no rows. Nothing if it was not
// captured and only reads.
std::optional<Coverage> coverage_of(const Workload& workload);

// A transaction that is run, and ends with a session lock that it took.
struct Leak {
    std::string transaction;
    bool piles_up = false; // The key chooses the lock, so that the next run leaves another.
};
std::vector<Leak> leaks_in(const Workload& workload);

// Wherever a group runs a script under the one plan, it runs its twin under the other, if there is
// one.
void switch_plans(Workload& workload, PlanKind from, PlanKind to);

// What the average transaction spends in timed compute steps, sleeping and thinking.
Duration mean_own_time(const Workload& workload);

// Shares work_per_transaction out among the compute steps, by their weights.
class WorkSplit {
public:
    WorkSplit(const Workload& workload, Duration work_per_transaction);

    Duration of(const step::Compute& step) const;
    // What every transaction does first, in a workload that has no weights.
    Duration unweighted() const { return unweighted_; }
    Duration of(const Transaction& transaction) const;

private:
    double ns_per_weight_ = 0;
    Duration unweighted_{};
};

// Whether any compute step that is run has a time of its own, and not only a weight.
bool has_timed_work(const Workload& workload);

}
