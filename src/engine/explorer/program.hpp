#pragma once

#include "lock_observer.hpp"
#include "page_observer.hpp"
#include "pgcontend/backend/session.hpp"

namespace pgcontend::exploring {

// What one schedule's programs do, and how often. Each schedule leaves some features out
// altogether, since a rare state is reached sooner by programs that do few things than by ones that
// do everything.
struct Mix {
    Mix(Random& random, std::uint32_t buffers);

    Actor actors;
    std::uint32_t objects; // How many of the schema's are fought over.
    std::uint32_t pages;
    // Probabilities.
    double page_work, strong, nowait, session, timeout, scan, savepoint, release, await, cancel,
        idle, reread, cursors, shed;
};

// What the programs of one schedule share.
struct Stage {
    Interleaver& interleaver;
    Reach& reach;
    Cluster& cluster;
    Mix mix;
    Schema schema;
    bool may_fill_lock_table;
    LockObserver locks{interleaver};
    PageObserver pages{interleaver, cluster.buffers()};
};

// One backend's random transactions, each call of which it reports to the observers.
class Program {
public:
    Program(Stage& stage, Actor actor, std::uint64_t seed)
        : stage_(stage), actor_(actor), random_(seed, actor), session_(stage.cluster, actor) {}

    // Before the schedule begins: see crowd_fast_path.
    void load_ballast(std::uint32_t most);
    void run();

    std::size_t ballast() const { return ballast_.size(); }

private:
    using Hold = LockObserver::Hold;

    // These return false after an error, which calls for a rollback.
    bool act();
    bool lock_something();
    bool scan_partitions();
    bool lock(const Hold& hold, bool nowait);
    bool await_transactions();
    bool use_pages();
    bool use_page(std::uint32_t block);
    bool accept(LockResult result, Instant asked_at, bool nowait);

    void transaction();
    void use_savepoint();
    void roll_back_savepoint();
    void release_one();
    void shed_ballast();
    void cancel_another();
    void unpin(std::size_t index);
    void unpin_all();
    void maybe_idle();
    void end(Ending ending);

    Stage& stage_;
    Interleaver& interleaver_ = stage_.interleaver;
    const Mix& mix_ = stage_.mix;
    Actor actor_;
    Random random_;
    Session session_;
    std::uint32_t depth_ = 0; // Open savepoints.
    std::vector<LockTag> ballast_;
};

}
