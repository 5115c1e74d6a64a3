// Brings the pool to the state that a long run would, so that warm-up can be short.

#include "page_choice.hpp"

#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/backend/transaction_keys.hpp"
#include "pgcontend/buffer/buffer_manager.hpp"
#include "pgcontend/workload/mix.hpp"

#include <map>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// The same blocks of some neighbouring relations.
struct Extent {
    std::uint32_t first_relation;
    std::uint32_t relations;
    std::uint32_t first_block;
    std::uint32_t blocks;

    auto operator<=>(const Extent&) const = default;
};

// Each extent that is read, with how often each of its pages is, hottest first.
std::vector<std::pair<Extent, double>> extents_by_heat(const Workload& workload) {
    const std::vector<double> frequency = transaction_shares(workload);
    std::map<Extent, double> heat;
    for (std::size_t index = 0; index < frequency.size(); ++index) {
        for (const Step& step : workload.transactions[index].steps) {
            const auto* const read = std::get_if<step::Read>(&step);
            if (read == nullptr || read->block_count == 0 || frequency[index] == 0) continue;
            const double keys =
                read->outside == step::Read::Outside::skip ? read->high_key - read->low_key : 1;
            const double blocks = read->pick == step::Read::Pick::all ? 1 : read->block_count;
            heat[{read->relation.first, read->relation.count, read->first_block,
                  read->block_count}] += frequency[index] * keys / read->relation.count / blocks;
        }
    }
    std::vector<std::pair<Extent, double>> extents(heat.begin(), heat.end());
    std::ranges::stable_sort(extents, std::greater{}, &std::pair<Extent, double>::second);
    return extents;
}

// Prewarming is no part of the run: its I/O takes no time and never fails. Nor does it free a dense
// array of pin counts, which would change how the heap that backends inherit behaves.
Settings for_warming(Settings settings) {
    settings.page_read_time = settings.page_write_time = {};
    settings.read_failure_rate = settings.write_failure_rate = 0;
    settings.pin_tracking = "none";
    return settings;
}

class Warmer {
public:
    Warmer(Cluster& cluster, const Workload& workload)
        : workload_(workload), seed_(cluster.settings().seed),
          buffers_(cluster.settings().shared_buffers),
          waiter_(cluster.wait_slots(), 0, waits_, seed_),
          manager_(cluster.buffers(), waiter_, for_warming(cluster.settings()), counters_) {}

    // False if the pool fills up first.
    bool load_hottest() {
        const std::vector<std::uint32_t> tenants = working_tenants(workload_);
        for (const auto& [extent, heat] : extents_by_heat(workload_))
            for (const std::uint32_t tenant : tenants)
                for (std::uint32_t relation = 0; relation < extent.relations; ++relation)
                    if (!load({extent.first_relation + relation, extent.first_block, extent.blocks},
                              tenant, buffers_, false))
                        return false;
        return true;
    }

    // The clock sweep keeps a different set of pages than the hottest, so let it turn the pool
    // over, unless that takes too long. Only now can it matter which pages are dirty.
    void settle() {
        const std::uint64_t enough_reads = 3 * buffers_;
        const std::uint64_t enough_steps = 64 * buffers_;
        // Each client takes turns as often as it would run a transaction.
        const std::vector<double> shares = group_shares(workload_);
        std::vector<Client> clients;
        std::vector<double> running_shares;
        for (std::uint32_t number = 0; number < workload_.clients(); ++number) {
            const Client& client =
                clients.emplace_back(Client::numbered(number, workload_, {}, ~seed_));
            running_shares.push_back((number == 0 ? 0 : running_shares.back()) +
                                     shares[client.group] / workload_.groups[client.group].clients);
        }

        Random turns(seed_);
        TransactionKeys keys(workload_);
        for (std::uint64_t steps = 0; steps + counters_.hits < enough_steps;) {
            const double point = turns.fraction() * running_shares.back();
            Client& client =
                clients[std::ranges::upper_bound(running_shares, point) - running_shares.begin()];
            keys.client = client.number;
            keys.begin(client.random.fraction());
            ++steps;
            for (const Step& step : client.choose(workload_).steps) {
                ++steps;
                if (const auto* draw = std::get_if<step::DrawKey>(&step))
                    keys.draw(*draw, client.random);
                const auto* const read = std::get_if<step::Read>(&step);
                const auto run = read ? choose_pages(*read, keys[0], client.random) : std::nullopt;
                if (run && !load(*run, client.tenant, enough_reads, read->write)) return;
            }
        }
    }

private:
    bool load(const PageRun& run, std::uint32_t tenant, std::uint64_t read_limit, bool write) {
        const Oid oid = workload_.tenants.oid(workload_.relations[run.relation], tenant);
        for (std::uint32_t offset = 0; offset < run.blocks; ++offset) {
            if (counters_.reads >= read_limit) return false;
            const PageTag tag = PageTag::of(oid, run.first_block + offset);
            const PinResult pin = manager_.pin(tag);
            if (pin.status != PinResult::Status::pinned) continue;
            if (write) manager_.change(pin.buffer, tag);
            manager_.unpin(pin.buffer);
        }
        return true;
    }

    const Workload& workload_;
    std::uint64_t seed_;
    std::uint64_t buffers_;
    WaitCounters waits_{};
    BufferCounters counters_;
    Waiter waiter_; // Borrows the first slot, whose backend does not exist yet.
    BufferManager manager_;
};

}

void Cluster::prewarm(const Workload& workload) {
    Warmer warmer(*this, workload);
    if (!warmer.load_hottest()) warmer.settle();
    buffers_.mapping.partition_locks().reset_counters(0);
}

}
