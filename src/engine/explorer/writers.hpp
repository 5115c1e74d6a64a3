#pragma once

#include "interleaver.hpp"
#include "pgcontend/backend/session.hpp"

#include <array>
#include <deque>
#include <map>
#include <vector>

namespace pgcontend::exploring {

// A schedule of transactions that lock and change a few rows, take snapshots and commit. It judges
// them by their calls and results alone, as LockObserver does.
class Writers {
public:
    static constexpr std::uint32_t most_stamps = 32;

    Writers(Interleaver& interleaver, Reach& reach, Cluster& cluster, Actor actors, Random& random);

    void run(Actor actor);
    // While no backend can run: whether this one has something to wait for.
    bool may_sleep(Actor actor) const;

private:
    static constexpr std::uint32_t most_rows = 6;

    // From the return of its grant to the start of its release.
    struct Hold {
        std::uint32_t row;
        RowMode mode;
        bool updates;
    };

    struct Writer {
        Writer(Cluster& cluster, Actor actor, std::uint64_t seed)
            : session(cluster, actor), random(seed, actor) {}

        Session session;
        Random random;
        std::vector<Hold> holds;
        std::vector<std::size_t> savepoints; // Each with the number of holds before it.
    };

    enum class Phase : std::uint8_t { running, ending, ended };

    // These return false after an error, which calls for a rollback.
    bool act(Actor actor);
    bool take_row(Actor actor);
    RowResult request(Actor actor, RowEntry& row, std::uint32_t& version, const RowRequest& asked);

    void granted(Actor actor, const Hold& hold, std::uint32_t version);
    void check_snapshot(Actor actor);
    void roll_back_savepoint(Actor actor);
    void end(Actor actor, Ending ending);

    Interleaver& interleaver_;
    Reach& reach_;
    Cluster& cluster_;
    std::uint32_t rows_;
    double idles_, uses_savepoints_, gives_up_; // Probabilities.
    std::deque<Writer> writers_;
    std::map<Xid, Phase> phases_;
    // Entered throughout, so that a row's version counts its updates.
    std::array<RowEntry*, most_rows> entries_{};
    std::array<std::uint32_t, most_rows> updates_committed_{};
    std::array<Lsn, most_rows> last_update_{}; // A position before its commit record's end.
    Actor finished_ = 0;
};

}
