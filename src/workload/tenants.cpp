#include "tenants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace pgcontend {
namespace {

constexpr std::uint64_t last_oid = std::numeric_limits<Oid>::max();

// From the lowest OID that a tenant has a copy of to the highest.
struct OidRange {
    std::uint64_t low = last_oid;
    std::uint64_t high = 0;

    void include(std::uint64_t first, std::uint64_t last) {
        if (last < first_user_oid) return;
        low = std::min(low, std::max<std::uint64_t>(first, first_user_oid));
        high = std::max(high, last);
    }
};

OidRange copied_oids(const Workload& workload) {
    OidRange range;
    for (const Relation& relation : workload.relations)
        if (!relation.shared) range.include(relation.oid, relation.oid);
    for (const Transaction& transaction : workload.transactions)
        for (const Step& step : transaction.steps)
            if (const auto* lock = std::get_if<step::Lock>(&step);
                lock != nullptr && lock->target.type == LockTagType::object)
                range.include(lock->target.id, lock->target.id + lock->target.id_count - 1);
    return range;
}

}

void add_tenants(Workload& workload, const Settings& settings) {
    if (settings.tenants == 1) return;
    OidRange range = copied_oids(workload);
    if (range.high < range.low)
        settings.refuse("tenants", "the workload has no relation of its own to copy; remove it");
    // No copy may land on a shared relation, since a page's tag would not tell the two apart.
    for (const Relation& relation : workload.relations)
        if (relation.shared) range.include(relation.oid, relation.oid);

    const auto stride =
        std::max<std::uint64_t>(workload.tenants.oid_stride, range.high - range.low + 1);
    const std::uint64_t most = (last_oid - range.high) / stride + 1;
    if (settings.tenants > most)
        settings.refuse("tenants", fmt::format("each takes {} OIDs, so the last would need some "
                                               "above {}; use at most {}, or lower OIDs",
                                               stride, last_oid, most));
    workload.tenants = {settings.tenants, static_cast<Oid>(stride)};

    workload.description += fmt::format(", {} tenants", settings.tenants);
    if (workload.clients() < settings.tenants)
        workload.description += fmt::format(" ({} with a client)", workload.clients());
}

}
