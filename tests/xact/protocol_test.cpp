#include "pgcontend/backend/interpreter.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "support/scenario.hpp"

#include <deque>

namespace pgcontend::inline simulated {
namespace {

// Sessions that run steps on a table `t`, and stay in their transactions.
class Writers {
public:
    explicit Writers(const Options& options = {"commit_flush_time=0"})
        : scenario_(options, sessions) {
        for (Slot slot = 0; slot < sessions; ++slot)
            interpreters_.emplace_back(scenario_.cluster(), workload_, scenario_.session(slot))
                .start(0, random_, 0);
    }

    // Returns once the steps are done, or wait.
    void run(Slot slot, const std::string& lines) {
        const Workload parsed = parse(lines);
        scenario_.scheduler.spawn([this, slot, steps = parsed.transactions[0].steps] {
            Interpreter& own = interpreters_[slot];
            if (!std::ranges::all_of(steps, [&](const Step& step) { return own.advance(step); }))
                failures[slot] = own.finish(Ending::abort).failure;
        });
        pass(1ms);
    }

    void abort(Slot slot) {
        scenario_.scheduler.spawn([this, slot] { interpreters_[slot].finish(Ending::abort); });
        pass(1ms);
    }

    void pass(Duration time) { scenario_.pass(time); }

    // Each session's wait event, or a dash.
    std::string waits() {
        std::string text;
        for (const WaitSlot& slot : scenario_.cluster().wait_slots())
            text += (text.empty() ? "" : " ") +
                    std::string(slot.event == WaitEvent::none ? "-" : name(slot.event).event);
        return text;
    }

    XactCounters counted() { return scenario_.cluster().totals().kernel.xact; }

    static constexpr Slot sessions = 4;
    std::array<std::optional<Failure>, sessions> failures;

private:
    static Workload parse(const std::string& lines) {
        return parse_workload(
            "format 2\ntable t pages=1 rows=1\ntransaction a\n" + lines + "\ngroup g\nrun a", "w");
    }

    Scenario scenario_;
    Workload workload_ = parse("");
    Random random_{1};
    std::deque<Interpreter> interpreters_;
};

TEST_CASE(
    "Only the first waiter for a row waits for its holder, and a rollback passes the row on") {
    Writers s;
    for (Slot slot = 0; slot < 4; ++slot)
        s.run(slot, "row update t");
    CHECK(s.waits() == "- transactionid tuple tuple");
    s.abort(0);
    CHECK(s.waits() == "- - transactionid tuple");
}

TEST_CASE("A committed update dissolves the queue, so that the losers all wait for the winner") {
    Writers s;
    for (Slot slot = 0; slot < 4; ++slot)
        s.run(slot, "row update t");
    s.run(0, "commit");
    CHECK(s.waits() == "- - transactionid transactionid");
}

TEST_CASE("Row modes conflict as in PostgreSQL's manual") {
    const std::array modes{"key_share", "share", "no_key_update", "update"};
    const std::array conflicts{"...X", "..XX", ".XXX", "XXXX"};
    for (std::size_t held = 0; held < modes.size(); ++held) {
        for (std::size_t wanted = 0; wanted < modes.size(); ++wanted) {
            Writers s;
            s.run(0, std::string("row lock t mode=") + modes[held]);
            s.run(1, std::string("row lock t nowait mode=") + modes[wanted]);
            CAPTURE(held, wanted);
            CHECK((s.failures[1] == Failure::lock_not_available) ==
                  (conflicts[held][wanted] == 'X'));
        }
    }
}

TEST_CASE("Sharers pass a waiting writer, and each writes all the members again") {
    Writers s;
    s.run(0, "row lock t mode=key_share");
    s.run(1, "row delete t");
    s.run(2, "row lock t mode=key_share");
    s.run(3, "row lock t mode=key_share");
    CHECK(s.waits() == "- transactionid - -");
    CHECK(s.counted().multixacts == 2);
    CHECK(s.counted().multixact_members == 2 + 3);
}

TEST_CASE("A rollback to a savepoint frees its rows, and a release does not") {
    Writers s;
    s.run(0, "savepoint\nrow update t\nsleep 5ms\nrollback_to_savepoint\n"
             "savepoint\nrow update t rows=1\nsleep 5ms\nrelease_savepoint");
    s.run(1, "row update t");
    CHECK(s.waits() == "PgSleep transactionid - -");
    s.pass(4ms);
    s.run(2, "row update t rows=1");
    s.pass(10ms);
    CHECK(s.waits() == "- - transactionid -");
    s.run(0, "commit");
    CHECK(s.waits() == "- - - -");
}

TEST_CASE("The 65th subtransaction that writes overflows the cache, though all were released") {
    for (const int count : {64, 65}) {
        Writers s;
        s.run(0, "for 1.." + std::to_string(count) +
                     "\nsavepoint\nrow insert t\nrelease_savepoint\nend");
        CHECK(s.counted().overflowed_subxid_caches == (count == 65 ? 1 : 0));
    }
}

TEST_CASE("An inserter of the same key waits for the first, and fails only if that commits") {
    Writers s;
    s.run(0, "row insert t rows=7");
    s.run(1, "row insert t rows=7");
    CHECK(s.waits() == "- transactionid - -");
    s.abort(0);
    s.run(2, "row insert t rows=7 or_nothing");
    s.run(3, "row insert t rows=7");
    CHECK(s.waits() == "- - transactionid transactionid");
    s.run(1, "commit");
    CHECK(s.waits() == "- - - -");
    CHECK(!s.failures[2]);
    CHECK(s.failures[3] == Failure::unique_violation);
}

TEST_CASE("Rows that are taken in two orders deadlock, and the first to wait is the victim") {
    Writers s;
    s.run(0, "row update t rows=0");
    s.run(1, "row update t rows=1");
    s.run(0, "row update t rows=1");
    s.run(1, "row update t rows=0");
    s.pass(1s);
    CHECK(s.failures[0] == Failure::deadlock);
    CHECK(s.waits() == "- - - -");
}

TEST_CASE("Workers that skip locked jobs each get their own") {
    Writers s;
    for (Slot slot = 0; slot < 4; ++slot)
        s.run(slot, "row dequeue t skip_locked");
    CHECK(s.waits() == "- - - -");
    CHECK(s.counted().rows_skipped == 1 + 2 + 3);
}

TEST_CASE(
    "A row stays locked through the flush, and commits that arrive during one share the next") {
    Writers s({"commit_flush_time=10ms"});
    s.run(0, "row update t\ncommit");
    s.run(1, "row insert t\ncommit");
    s.run(2, "row insert t\ncommit");
    s.run(3, "row update t");
    CHECK(s.waits() == "WalSync WALWrite WALWrite transactionid");
    s.pass(20ms);
    CHECK(s.waits() == "- - - -");
    CHECK(s.counted().wal_flushes == 2);
}

TEST_CASE("Neither an asynchronous commit nor one that wrote nothing waits for a flush") {
    Writers off({"synchronous_commit=off"});
    off.run(0, "row update t\ncommit");
    CHECK(off.counted().flushed_commits == 0);
    Writers on({"synchronous_commit=on"});
    on.run(0, "lock transaction\ncommit");
    CHECK(on.counted().flushed_commits == 0);
}

TEST_CASE("A snapshot is reused until a transaction with an id ends") {
    Writers s;
    s.run(0, "snapshot\nsnapshot\ncommit\nsnapshot");
    CHECK(s.counted().snapshots_reused == 2);
    s.run(1, "row insert t\ncommit");
    s.run(0, "snapshot");
    CHECK(s.counted().snapshots_reused == 2);
}

}
}
