// All that an analysis has worked out, from which the sentences and the JSON are made.
#pragma once

#include "blocking.hpp"
#include "fit.hpp"
#include "lock_table.hpp"
#include "outlook.hpp"
#include "pgcontend/study/diagnose.hpp"

namespace pgcontend::diagnosis {

// Its parts point into each other, so it stays where it is made.
struct Findings {
    // What settled the answer. All but `modelled` rest on measurement alone.
    enum class Verdict : std::uint8_t {
        blocked,
        lock_table,
        outside_model,
        quiet,
        elsewhere,   // The work is in another database.
        too_few,     // Too little of the work repeats to be rebuilt.
        needs_cores, // And no machine was given.
        disagrees,   // The model does not reproduce the server.
        modelled,
    };

    Findings(const Recording& watched, const Request& asked);
    Findings(const Findings&) = delete;
    Findings& operator=(const Findings&) = delete;

    const Recording& recording;
    const Request& request;
    Measures measures;
    std::vector<BlockingTree> blocking;
    Relations relations;
    std::vector<Profile> profiles;
    Traffic traffic;
    Contention contention;
    Settings settings; // The server's.
    LockTableUse lock_table;

    Verdict verdict = Verdict::modelled;
    std::string bottleneck;
    Fit fit = {};
    Advice advice = {};
    std::optional<Outlook> outlook = {};
};

// The answer, in whole sentences.
struct Summary {
    std::string headline;
    std::string limit;
    std::string certainty;
    std::string headroom;
    std::string first_step;
    std::string growth;   // Empty unless it was asked about.
    std::string collapse; // Empty if there is none.
    std::vector<std::string> would_help;
    bool is_confident = false;
};

Summary summarise(const Findings& findings);

// As the JSON's `bottleneck` spells them.
std::string key_of(const std::vector<Cause>& limit);

std::string render_json(const Findings& findings);

}
