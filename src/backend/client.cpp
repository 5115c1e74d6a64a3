#include "pgcontend/backend/client.hpp"

#include <algorithm>

namespace pgcontend {

namespace {

// Arrivals are a Poisson process, as with pgbench --rate.
Duration next_gap(Random& random, const ClientGroup& group) {
    constexpr double longest_seconds = 1e8; // Keeps the clock from overflowing.
    return from_seconds(std::min(random.exponential(group.clients / group.rate), longest_seconds));
}

}

Client Client::numbered(std::uint32_t number, const Workload& workload, const Timetable& times,
                        std::uint64_t seed) {
    constexpr std::uint64_t first_client_stream = std::uint64_t{1} << 32;
    Client client;
    client.random = Random(seed, first_client_stream + number);
    client.number = number;
    client.tenant = workload.tenants.of_client(number);
    for (; number >= workload.groups[client.group].clients; ++client.group)
        number -= workload.groups[client.group].clients;

    const ClientGroup& group = workload.groups[client.group];
    if (group.mix.empty()) return client;
    client.due = group.start ? times.measure_from + *group.start : times.start;
    if (group.once) {
        client.tenant = 0;
        client.due += group.mix.front().after;
    } else if (group.rate > 0)
        client.due += next_gap(client.random, group);
    else if (!group.start) // Or clients that think would stay in step.
        client.due += from_seconds(to_seconds(group.think_time) * client.random.fraction());
    return client;
}

const Transaction& Client::choose(const Workload& workload) {
    const std::vector<WeightedTransaction>& mix = workload.groups[group].mix;
    auto chosen = mix.begin() + position;
    if (mix.size() > 1 && !workload.groups[group].once) {
        double point = workload.groups[group].total_weight() * random.fraction();
        for (; chosen + 1 != mix.end() && point >= chosen->weight; ++chosen)
            point -= chosen->weight;
    }
    return workload.transactions[chosen->transaction];
}

void Client::schedule_next(const Workload& workload, Instant end) {
    const ClientGroup& own = workload.groups[group];
    if (!own.once) {
        due = own.rate > 0 ? due + next_gap(random, own) : end + own.think_time;
        return;
    }
    position = (position + 1) % own.mix.size();
    const bool is_done = position == 0 && (!own.every_tenant || ++tenant == workload.tenants.count);
    due = is_done ? never : end + own.mix[position].after;
}

}
