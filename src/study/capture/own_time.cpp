#include "own_time.hpp"

#include "median.hpp"
#include "pgcontend/backend/anonymous_cluster.hpp"
#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/config/load.hpp"

namespace pgcontend::capture {
namespace {

using namespace std::chrono_literals;

// The pool starts empty here, so reading a page in must cost next to nothing. The server's times
// have no flush in them, since nothing was committed.
Settings trial_settings(const Variables& server_settings) {
    std::vector<Assignment> assignments{{"page_read_time", "0", "capture"}};
    for (const auto& [key, value] : server_settings)
        if (key != "shared_buffers") assignments.push_back({key, value, "the server"});
    assignments.push_back({"synchronous_commit", "off", "capture"});
    return resolve(assignments);
}

// In a backend of its own, since malloc and the local lock table remember earlier transactions.
Duration median_time(Cluster& cluster, Workload& alone, Transaction transaction) {
    std::erase_if(transaction.steps, [](const Step& step) {
        return std::holds_alternative<step::Compute>(step) ||
               std::holds_alternative<step::Sleep>(step);
    });
    alone.transactions = {std::move(transaction)};
    Session session(cluster, 0);
    Interpreter interpreter(cluster, alone, session);
    Random random(1);

    constexpr std::size_t fewest_runs = 3;
    constexpr std::size_t most_runs = 101;
    std::vector<Duration> times;
    for (const Instant enough = now() + 20ms;
         times.size() < fewest_runs || (times.size() < most_runs && now() < enough);) {
        const Instant start = now();
        interpreter.execute(alone.transactions.front(), random);
        times.push_back(now() - start);
    }
    interpreter.disconnect();
    return median(std::move(times));
}

}

void deduct_own_time(Workload& workload, const Variables& server_settings) {
    AnonymousCluster cluster(trial_settings(server_settings),
                             {.row_stamps = most_row_stamps(workload)});
    Workload alone;
    alone.relations = workload.relations;
    alone.distributions = workload.distributions;

    for (Transaction& transaction : workload.transactions) {
        std::vector<step::Compute*> computes;
        Duration measured{};
        for (Step& step : transaction.steps) {
            if (auto* const compute = std::get_if<step::Compute>(&step)) {
                computes.push_back(compute);
                measured += compute->time;
            }
        }
        if (measured == Duration::zero()) continue;

        // Something is always left, so that the steps keep their proportions for a what-if.
        constexpr double least_share = 0.1;
        const Duration own = median_time(cluster, alone, transaction);
        const double share = std::max(least_share, 1 - to_seconds(own) / to_seconds(measured));
        for (step::Compute* const compute : computes)
            compute->time = from_seconds(to_seconds(compute->time) * share);
    }
}

}
