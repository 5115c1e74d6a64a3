// The changes that are worth trying.
#pragma once

#include "pgcontend/study/advise.hpp"

namespace pgcontend::advising {

using Adapt = std::function<void(Workload&)>;

struct Change {
    enum class Role : std::uint8_t {
        remedy,
        unpaired, // A remedy that is only tried alone.
        probe,    // Nothing that a DBA could do. It only tests a cause.
    };

    Remedy remedy;             // With a `reason` if it plainly cannot help.
    std::string family = {};   // Two of one family are never paired.
    std::size_t cost_rank = 0; // Decides between equal gains: the lower, the easier.
    Role role = Role::remedy;
    std::vector<Cause> removes = {};

    std::vector<NamedValue> assignments = {};
    std::vector<Adapt> adapts = {};
    std::optional<Machine> machine = {};
    std::optional<HotRows> frees = {};
    bool loses_data = false;
    std::shared_ptr<const Result> screened = {}; // Its run at the middle placement.
};

struct Situation {
    const Question& question;
    const Settings& settings;
    const Workload& workload;
    const Result& baseline;
    const FastPathSizing& sizing;
};

// The cheapest to make come first. Of those that share a key, such as the sizes of a pool, only the
// best is to be kept.
std::vector<Change> changes_for(const Situation& situation);

// `key` is its name in the JSON.
Change make_change(std::string key, std::string title, std::string cost,
                   std::vector<NamedValue> settings);
// The settings then only describe it; the model sees it through the steps.
Change adapting(Change change, Adapt adapt);

// For the waits of writers: hot rows, deadlocks among rows, and the flush.
void add_write_changes(std::vector<Change>& changes, const Situation& now);

Change index_change(const Workload& workload);
Change raise_max_locks(std::uint32_t value, const Settings& present);
Change both(const Change& first, const Change& second);

}
