#include "cautions.hpp"

#include "pgcontend/workload/mix.hpp"
#include "what_ifs.hpp"

namespace pgcontend::advising {

std::vector<std::string> cautions_about(const Workload& workload) {
    std::vector<std::string> cautions;
    const std::vector<Leak> leaks = leaks_in(workload);
    if (const auto leak = std::ranges::find(leaks, true, &Leak::piles_up); leak != leaks.end())
        cautions.push_back(leak->transaction +
                           " never releases a session lock, and such locks pile up; release "
                           "them, or take them for the transaction only");
    if (workload.coverage && !has_both_plans(workload) && !has_prepared_twins(workload))
        cautions.emplace_back("whether prepared statements would help is not known, since only the "
                              "server can say which plans it would keep; capture scripts, or "
                              "statements with --parameters");
    return cautions;
}

}
