#include "builtin/builtin.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "tenants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgcontend {
namespace {

using Groups = std::vector<ClientGroup*>;

Groups working_groups(Workload& workload) {
    Groups groups;
    for (auto& group : workload.groups)
        if (!group.mix.empty()) groups.push_back(&group);
    return groups;
}

// Sainte-Laguë's method, from one client each: unlike rounding, it never shrinks a group as the
// total grows, so a sweep's curve has no false steps.
void share_clients(const Groups& groups, const Settings& settings) {
    if (settings.clients < groups.size())
        settings.refuse("clients", fmt::format("the {0} working groups of {1} need a client each; "
                                               "use at least {0}, or leave it unset",
                                               groups.size(), settings.workload_file));
    struct Share {
        ClientGroup* group;
        double written;
        double claim() const { return written / (group->clients + 0.5); }
    };
    std::vector<Share> shares;
    for (auto* group : groups)
        shares.push_back({group, static_cast<double>(std::exchange(group->clients, 1))});
    for (auto placed = groups.size(); placed < settings.clients; ++placed)
        ++std::ranges::max_element(shares, {}, &Share::claim)->group->clients;
}

void share_rate(const Groups& groups, double rate) {
    double clients = 0;
    for (const auto* group : groups)
        clients += group->clients;
    for (auto* group : groups) {
        group->rate = rate * group->clients / clients;
        if (rate > 0) group->think_time = {};
    }
}

Workload load_file(const Settings& settings) {
    if (settings.index_filtering)
        settings.refuse("index_filtering",
                        "it applies only to built-in workloads; leave the "
                        "unused indexes' locks out of the workload file instead");
    if (settings.ddl_share > 0)
        settings.refuse("ddl_share", "it applies only to built-in workloads; add a transaction "
                                     "with a strong lock to the workload file instead");

    auto workload = settings.workload_text
                        ? parse_workload(*settings.workload_text, settings.workload_file)
                        : read_workload(settings.workload_file);
    if (workload.description.empty()) workload.description = settings.workload_file;
    const auto groups = working_groups(workload);
    if (settings.is_given("clients")) share_clients(groups, settings);
    if (settings.is_given("rate")) share_rate(groups, settings.rate);
    return workload;
}

}

Workload load_workload(const Settings& settings) {
    auto workload =
        settings.workload_file.empty() ? builtin::generate(settings) : load_file(settings);
    add_tenants(workload, settings);
    workload.work_per_transaction = settings.work_per_transaction;
    return workload;
}

}
