// The kernel against measurements of real PostgreSQL.

#include "pgcontend/backend/interpreter.hpp"
#include "support/catch.hpp"
#include "support/csv.hpp"
#include "support/rig.hpp"

using namespace pgcontend;

namespace {

Options workload_of(const CsvRow& row) {
    const std::string& workload = row.at("workload");
    const std::string size = workload == "star"    ? "dimensions="
                             : workload == "index" ? "indexes="
                                                   : "partitions=";
    return {"workload=" + workload, size + row.at("size"), "protocol=" + row.at("protocol"),
            workload == "star" || workload == "count" ? "scale=1" : "scale=10"};
}

// One backend that runs a built-in workload.
struct Runner : Rig {
    explicit Runner(const Options& options) : Rig(options) {}

    Outcome execute() { return interpreter.execute(workload.transactions.at(0), random); }

    Workload workload = load_workload(cluster.settings());
    Interpreter interpreter{cluster, workload, sessions[0]};
    Random random{1};
};

}

TEST_CASE("Transactions hold the locks that they hold in PostgreSQL") {
    const std::vector<CsvRow> rows = read_csv("lock-counts.csv");
    CHECK(rows.size() == 200);
    for (const CsvRow& row : rows) {
        CAPTURE(row.at("version"), workload_of(row), row.at("max_locks_per_transaction"));
        Runner runner(workload_of(row) +
                      Options{"design=pg" + row.at("version"),
                              "max_locks_per_transaction=" + row.at("max_locks_per_transaction")});
        const Outcome outcome = runner.execute();
        CHECK(outcome.locks.relation_locks == std::stoul(row.at("relation_locks")));
        CHECK(outcome.locks.fastpath_locks == std::stoul(row.at("fastpath_locks")));
        if (row.at("protocol") == "prepared")
            CHECK(static_cast<double>(outcome.buffer_accesses) ==
                  Approx(std::stod(row.at("buffer_hits"))).epsilon(0.25).margin(2));
    }
}

TEST_CASE("Given the same OIDs, each lock lands where it did in PostgreSQL") {
    std::map<std::string, std::vector<CsvRow>> cases;
    for (const CsvRow& row : read_csv("fastpath-traces.csv"))
        cases[row.at("case")].push_back(row);

    for (const auto& [name, rows] : cases) {
        Rig rig({"design=pg" + rows[0].at("version"),
                 "max_locks_per_transaction=" + rows[0].at("max_locks_per_transaction")});
        std::map<Oid, bool> expected;
        for (const CsvRow& row : rows) {
            const auto oid = static_cast<Oid>(std::stoul(row.at("oid")));
            rig.sessions[0].locks.acquire({LockTag::relation(oid)});
            expected[oid] = row.at("fastpath") == "1";
        }
        std::map<Oid, bool> found;
        for (const LockStatus& lock : rig.cluster.lock_status())
            found[lock.tag.relation_oid()] = lock.fastpath;
        INFO(name);
        CHECK(found == expected);
    }
}

TEST_CASE("The lock table runs out where PostgreSQL's does") {
    for (const CsvRow& row : read_csv("lock-capacity.csv")) {
        const Options options{"design=pg" + row.at("version"),
                              "max_connections=" + row.at("max_connections"),
                              "max_locks_per_transaction=" + row.at("max_locks_per_transaction")};
        CAPTURE(options);
        Rig rig(options);
        LockManager& locks = rig.sessions[0].locks;
        std::uint64_t obtained = 0;
        while (locks.acquire({LockTag::advisory(obtained), LockMode::exclusive}) ==
               LockResult::granted)
            ++obtained;
        CHECK(static_cast<double>(obtained) ==
              Approx(std::stod(row.at("locks_obtained"))).epsilon(0.05));

        locks.release_all(Ending::abort);
        CHECK(rig.cluster.is_idle());
    }
}

TEST_CASE("Prepared transactions, workers and senders enlarge the lock table as in PostgreSQL") {
    for (const CsvRow& row : read_csv("lock-capacity-by-slots.csv")) {
        Options options{"design=pg" + row.at("version")};
        for (const auto& [column, value] : row)
            if (column != "version" && column != "locks_obtained")
                options.emplace_back(column).append("=").append(value);
        CAPTURE(options);
        Rig rig(options);
        std::uint64_t obtained = 0;
        while (rig.sessions[0].locks.acquire({LockTag::advisory(obtained), LockMode::exclusive}) ==
               LockResult::granted)
            ++obtained;
        CHECK(static_cast<double>(obtained) ==
              Approx(std::stod(row.at("locks_obtained"))).epsilon(0.01));
    }
}

TEST_CASE("A small pool has PostgreSQL's hit ratio from the first transaction on") {
    for (const CsvRow& row : read_csv("buffer-hit-ratios.csv")) {
        Runner runner({"scale=" + row.at("scale"), "shared_buffers=" + row.at("buffers")});
        runner.cluster.prewarm(runner.workload);
        for (const int transactions : {10'000, 50'000}) {
            BufferCounters& counters = runner.sessions[0].counters.buffers;
            counters = {};
            for (int done = 0; done < transactions; ++done)
                runner.execute();
            CAPTURE(row.at("buffers"), transactions);
            CHECK(static_cast<double>(counters.hits) /
                      static_cast<double>(counters.hits + counters.reads) ==
                  Approx(std::stod(row.at("hit_ratio"))).margin(0.005));
        }
    }
}
