#include "cautions.hpp"

#include "../capture_marks.hpp"
#include "pgcontend/workload/mix.hpp"
#include "what_ifs.hpp"

namespace pgcontend::advising {

std::vector<std::string> cautions_about(const Workload& workload) {
    std::vector<std::string> cautions;
    if (writes(workload))
        cautions.emplace_back(
            "the mix has writes; WAL and row locks are not modelled, and may come first");
    const std::vector<Leak> leaks = leaks_in(workload);
    if (const auto leak = std::ranges::find(leaks, true, &Leak::piles_up); leak != leaks.end())
        cautions.push_back(leak->transaction +
                           " never releases a session lock. Such locks can pile up until \"out of "
                           "shared memory\", which this advice does not foresee; release them, or "
                           "take them for the transaction only");
    if (workload.description.find(capture_marks::incomplete) != std::string::npos)
        cautions.emplace_back("the capture is incomplete: some statements were only planned, so "
                              "locks, scans and time are missing");
    if (workload.description.find(capture_marks::upper_bound) != std::string::npos)
        cautions.emplace_back("the lock counts are upper bounds, so the gains may be too; capture "
                              "again with sample parameters");
    return cautions;
}

}
