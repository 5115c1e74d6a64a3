// A few real runs show where a script takes rows. Where its variables explain the keys, dry runs
// give their distribution; elsewhere only more real runs can.
#include "row_survey.hpp"

#include "key_formula.hpp"
#include "pgcontend/config/input_error.hpp"

#include <algorithm>

namespace pgcontend::capture {
namespace {

using server::RowRun, server::RowTouch;
using RowAction = step::Row::Action;
using RowPick = RowSite::Pick;
using namespace std::chrono_literals;

// How long to go on for.
struct Effort {
    std::size_t fewest_runs, most_runs;
    Duration time;
};
constexpr Effort first_look{3, 24, 2s};
constexpr Effort long_look{0, 1000, 3s};
constexpr Effort dry_look{100, 20'000, 2s};
constexpr std::size_t most_rows_touched = 20'000; // Each that was written leaves a dead row.
constexpr std::size_t most_dry_keys = 400'000;

// With fewer runs than these, a key that never changed may yet, and one that did has no shape.
constexpr std::size_t runs_to_trust_a_constant = 8;
constexpr std::size_t runs_to_trust_a_spread = 100;

constexpr std::int64_t real_clients = 16;
constexpr std::int64_t dry_clients = 256;
constexpr int most_failures = 3; // Each is a line in the server's log.

constexpr const char* limit_clause = R"(\mlimit\M|\mfetch\s+(first|next)\M)";

template <class Run>
void repeat(const Effort& effort, Run run) {
    const auto deadline = std::chrono::steady_clock::now() + effort.time;
    for (std::size_t runs = 0;
         runs < effort.most_runs &&
         (runs < effort.fewest_runs || std::chrono::steady_clock::now() < deadline) && run();)
        ++runs;
}

bool never_changes(const KeysByRun& runs) {
    return std::ranges::count(runs, runs.front()) == std::ssize(runs);
}

bool repeats_a_key(const KeysByRun& runs) {
    std::set<RowKey> keys;
    return std::ranges::any_of(runs, [&](const std::vector<RowKey>& run) {
        return !run.empty() && !keys.insert(run.front()).second;
    });
}

// So few that the runs so far show how often each comes up.
bool has_few_keys(const KeysByRun& runs) {
    constexpr std::size_t runs_for_each = 50;
    const std::set different(runs.begin(), runs.end());
    return runs.size() >= runs_to_trust_a_spread && runs.size() >= runs_for_each * different.size();
}

// What is the same about a site in every run. An upsert inserts in some runs and updates in others.
struct SiteName {
    std::size_t command;
    Oid table;
    RowAction kind;
    RowMode lock_mode;
    std::size_t ordinal = 0; // Among the like writes of the statement's functions.

    explicit SiteName(const RowTouch& touch)
        : command(touch.command), table(touch.table),
          kind(touch.action == RowAction::lock || touch.action == RowAction::remove
                   ? touch.action
                   : RowAction::update),
          lock_mode(touch.action == RowAction::lock ? touch.mode : RowMode::update) {}
    auto operator<=>(const SiteName&) const = default;
};

// A run's touches by site, with each site's place in the run.
std::map<SiteName, std::pair<std::size_t, std::vector<RowTouch>>> by_site(const RowRun& run) {
    std::map<SiteName, std::pair<std::size_t, std::vector<RowTouch>>> sites;
    std::map<SiteName, std::set<std::uint32_t>> orders;
    for (const RowTouch& touch : run.touches) {
        SiteName name(touch);
        std::set<std::uint32_t>& seen = orders[name];
        seen.insert(touch.order);
        name.ordinal = seen.size() - 1;
        sites.try_emplace(name, sites.size(), std::vector<RowTouch>{})
            .first->second.second.push_back(touch);
    }
    return sites;
}

class RowSurveyor {
public:
    RowSurveyor(const Script& script, PathRunner path, server::Probe& probe)
        : script_(script), path_(std::move(path)), probe_(probe), client_(path_.next_start()),
          varies_client_(client_.depends_on_client_id()) {}

    RowSample survey(const server::Execution& typical) {
        repeat(first_look, [&] { return run_for_real(); });
        sample_.doubts.unknown_rows = runs_.empty();
        study();
        if (needs_more_runs()) {
            repeat(long_look, [&] {
                if (!run_for_real() || rows_touched_ > most_rows_touched) return false;
                if (runs_.size() % runs_to_trust_a_spread != 0) return true;
                study();
                return needs_more_runs();
            });
            study();
        }
        run_dry();
        check_first_fixed_row();
        for (std::size_t command = 0; command < typical.size(); ++command) {
            if (typical[command].sleeps) find_progress(command, typical[command].times.execution);
            check_found(command, typical[command]);
            if (typical[command].tries_advisory_locks) guard_by_try(command);
        }

        for (Site& site : sites_) {
            check_enough_runs(site);
            sample_.sites.push_back(std::move(site.found));
        }
        return std::move(sample_);
    }

private:
    struct Site {
        SiteName name;
        std::size_t place; // In the first run that had it.
        RowSite found;
        bool has_for_clause = false;
        std::vector<KeyFormula> formulas = {};

        bool follows_a_variable() const {
            return std::ranges::any_of(formulas, [](const KeyFormula& formula) {
                return std::ranges::any_of(
                    formula, [](const PartFormula& part) { return !part.variable.empty(); });
            });
        }
    };

    // A run that fails, as another client's may for want of its table, tells nothing.
    bool run_for_real() {
        const bool would_repeat =
            (script_.imported || !path_.goes_on()) && tries_ >= path_.starts() && has_variables();
        if (failures_ == most_failures || would_repeat) return false;
        const std::int64_t client_id = static_cast<std::int64_t>(tries_++) % real_clients;
        sql::Client client = path_.goes_on() ? client_ : path_.next_start();
        if (varies_client_) client.set_client_id(client_id);
        try {
            RowRun run = probe_.find_rows(client);
            rows_touched_ += run.touches.size();
            if (path_.is_taken_by(client)) {
                runs_.push_back(std::move(run));
                if (varies_client_) sample_.seen_clients.push_back(client_id);
            }
        } catch (const server::ServerError&) {
            ++failures_;
        } catch (const InputError&) {
            ++failures_;
        }
        client_ = std::move(client);
        return true;
    }

    bool has_variables() const {
        return std::ranges::any_of(script_.commands, [](const sql::Command& command) {
            return !command.placeholders.empty();
        });
    }

    void study() {
        gather_sites();
        for (std::size_t at = 0; at < sites_.size(); ++at) {
            Site& site = sites_[at];
            if (site.found.pick == RowPick::by_key)
                site.formulas =
                    find_formulas(evidence_for(at), script_.commands[site.name.command]);
            if (site.found.action == RowAction::insert) classify_insert(site.found);
            if (site.has_for_clause && site.found.mode != RowMode::key_share) read_for_clause(site);
            check_for_session_keys(site);
        }
    }

    void gather_sites() {
        sites_.clear();
        for (std::size_t number = 0; number < runs_.size(); ++number)
            for (const auto& [name, seen] : by_site(runs_[number])) {
                auto site = std::ranges::find(sites_, name, &Site::name);
                const RowTouch& first = seen.second.front();
                if (site == sites_.end())
                    site = sites_.insert(site, {name,
                                                seen.first,
                                                {.command = name.command,
                                                 .table = name.table,
                                                 .action = first.action,
                                                 .mode = first.mode,
                                                 .by_second_key = first.by_second_key,
                                                 .seen = KeysByRun(runs_.size())}});
                for (const RowTouch& touch : seen.second)
                    add_touch(*site, touch, site->found.seen[number]);
                std::ranges::sort(site->found.seen[number]);
                sample_.doubts.too_many_rows |= seen.second.size() >= RowRun::max_rows;
            }
        std::ranges::stable_sort(
            sites_, {}, [](const Site& site) { return std::pair(site.name.command, site.place); });
    }

    static void add_touch(Site& site, const RowTouch& touch, std::vector<RowKey>& keys) {
        RowSite& found = site.found;
        if (touch.action != found.action) {
            if (found.action == RowAction::insert) found.mode = touch.mode;
            found.action = RowAction::upsert;
        } else {
            found.mode = std::max(found.mode, touch.mode);
        }
        site.has_for_clause |= touch.has_for_clause;
        if (touch.key.empty()) found.pick = RowPick::anywhere;
        keys.push_back(touch.key);
    }

    std::vector<KeyEvidence> evidence_for(std::size_t at) const {
        const RowSite& site = sites_[at].found;
        std::vector<KeyEvidence> evidence;
        for (std::size_t number = 0; number < runs_.size(); ++number) {
            KeyEvidence run{runs_[number].variables.at(site.command), site.seen[number], {}};
            std::erase_if(run.variables,
                          [&](const auto& each) { return client_.is_from_outside(each.first); });
            for (const Site& earlier : std::span(sites_).first(at))
                if (earlier.found.table == site.table)
                    std::ranges::copy(earlier.found.seen[number], std::back_inserter(run.held));
            evidence.push_back(std::move(run));
        }
        return evidence;
    }

    // Every run is rolled back, so an upsert may insert each time a row that would really be there
    // from the first run on. With DO NOTHING, nobody waits for it from then on, unless the script
    // deletes it. Any other insert whose key comes again must also be making up for a missing row,
    // or it would fail.
    void classify_insert(RowSite& site) {
        const bool deletes = std::ranges::count(std::span(script_.commands).subspan(site.command),
                                                "delete", &sql::Command::word) > 0;
        const bool upserts = site.pick == RowPick::by_key &&
                             (probe_.reaches(site.command, R"(\mdo\s+update\M|\mmerge\s+into\M)") ||
                              (repeats_a_key(site.seen) && !script_.imported &&
                               (deletes || !probe_.reaches(site.command, R"(\mdo\s+nothing\M)"))));
        if (upserts) {
            site.action = RowAction::upsert;
            site.mode = RowMode::no_key_update;
        } else {
            site.pick = RowPick::fresh;
        }
    }

    // A stamp does not show whether its lock would have been waited for, but the text does.
    void read_for_clause(Site& site) {
        RowSite& found = site.found;
        if (found.pick == RowPick::fresh || found.action == RowAction::upsert) return;
        const auto reaches = [&](const char* pattern) {
            return probe_.reaches(found.command, pattern);
        };
        if (reaches(R"(\mskip\s+locked\M)"))
            found.wait = WaitPolicy::skip_locked;
        else if (reaches(R"(\mnowait\M)"))
            // A function that catches the error only tries the lock.
            found.wait = reaches(R"(\mnowait\M.*\mwhen\M.*(lock_not_available|55p03|\mothers\M))")
                             ? WaitPolicy::skip_locked
                             : WaitPolicy::nowait;

        // The update has overwritten the stamp of the lock that the same statement took first.
        if (found.action == RowAction::update && reaches(R"(\mfor\s+update\M)"))
            found.mode = RowMode::update;

        if (found.mode >= RowMode::no_key_update && !site.follows_a_variable() &&
            reaches(limit_clause) && (found.wait == WaitPolicy::skip_locked || moves_on(site)))
            found.pick = RowPick::queue;
    }

    // The head of a queue looks like one hot row, until a run sees what the one before it wrote.
    bool moves_on(const Site& site) {
        if (site.formulas.empty()) return false;
        try {
            sql::Client client = client_;
            const auto second = by_site(probe_.find_rows(client, true));
            const auto again = second.find(site.name);
            // To lock a row that the first run has locked leaves no trace.
            if (again == second.end()) return site.found.action != RowAction::lock;
            return std::ranges::count(site.found.seen[0], again->second.second[0].key) == 0;
        } catch (const server::ServerError&) {
            return false;
        }
    }

    // A row that every run took may be another once a run commits, as with max(id). Those that are
    // taken under its lock do not matter so.
    void check_first_fixed_row() {
        const auto site = std::ranges::find_if(sites_, [](const Site& each) {
            return each.found.pick == RowPick::by_key &&
                   each.found.mode >= RowMode::no_key_update && !each.formulas.empty() &&
                   !each.follows_a_variable();
        });
        sample_.doubts.depends_on_commits =
            site != sites_.end() && !is_own(*site) && moves_on(*site);
    }

    // Whoever tries an advisory lock and heeds the answer leaves its rows alone when another
    // session has it, and so does not wait for them.
    void guard_by_try(std::size_t command) {
        if (probe_.reaches(command, R"(\mperform\s+pg_try_advisory_)")) return;
        const bool keeps_answer = script_.commands[command].store.has_value();
        for (Site& site : sites_)
            if (site.found.pick != RowPick::fresh && site.found.mode != RowMode::key_share &&
                (site.name.command == command || (keeps_answer && site.name.command > command)))
                site.found.wait = WaitPolicy::skip_locked;
    }

    // All runs share one session and one transaction, so a key made from either only seems fixed.
    void check_for_session_keys(Site& site) {
        if (site.found.pick == RowPick::by_key && !site.formulas.empty() &&
            !site.follows_a_variable() &&
            probe_.reaches(site.found.command,
                           R"((pg_backend_pid|txid_current|pg_current_xact_id)\(\)[^,;]*%|)"
                           R"(\mmod\W+(pg_backend_pid|txid_current|pg_current_xact_id))"))
            site.found.pick = RowPick::anywhere;
    }

    bool needs_more_runs() const {
        return std::ranges::any_of(sites_, [&](const Site& site) {
            return site.found.pick == RowPick::by_key && site.formulas.empty() && !is_own(site) &&
                   !has_few_keys(site.found.seen);
        });
    }

    // Whether it only takes rows that the same run has inserted or dequeued.
    bool is_own(const Site& site) const {
        return std::ranges::any_of(sites_, [&](const Site& other) {
            return other.found.table == site.found.table && other.found.seen == site.found.seen &&
                   (other.found.pick == RowPick::queue ||
                    (other.found.pick == RowPick::fresh && site.found.pick == RowPick::by_key));
        });
    }

    void run_dry() {
        std::map<std::size_t, std::vector<Site*>> explained; // By command.
        std::size_t keys = 0;
        for (Site& site : sites_)
            if (site.found.pick == RowPick::by_key && site.follows_a_variable()) {
                explained[site.name.command].push_back(&site);
                keys += site.formulas.size();
            }
        if (explained.empty()) return;

        sql::Client client = client_;
        std::size_t tries = 0, runs = 0;
        const std::size_t wanted = std::min(dry_look.most_runs, most_dry_keys / keys + 1);
        repeat({dry_look.fewest_runs, SIZE_MAX, dry_look.time}, [&] {
            const std::int64_t client_id = static_cast<std::int64_t>(tries++) % dry_clients;
            if (varies_client_) client.set_client_id(client_id);
            try {
                client.run([&](const sql::Action& action) {
                    if (const auto sites = explained.find(action.index); sites != explained.end())
                        for (Site* site : sites->second)
                            draw(*site, runs, client.variables());
                });
            } catch (const InputError&) {
                return true;
            }
            if (!path_.is_taken_by(client)) return true;
            if (varies_client_) sample_.drawn_clients.push_back(client_id);
            return ++runs < wanted;
        });
        for (const auto& [command, sites] : explained)
            for (Site* site : sites)
                site->found.drawn.resize(runs > runs_.size() ? runs : 0);
    }

    // A statement that scans a table is taken to meet its rows in the order of their keys. An
    // insert or a function takes them in the order of its arguments.
    void draw(Site& site, std::size_t run, const sql::Variables& variables) const {
        site.found.drawn.resize(run + 1);
        std::vector<RowKey>& keys = site.found.drawn[run];
        keys.clear();
        for (const KeyFormula& formula : site.formulas)
            keys.push_back(key_of(formula, variables));
        const sql::Command& command = script_.commands[site.name.command];
        if (keys.size() > 1 && command.word != "insert" && command.mentions("where"))
            std::ranges::sort(keys);
    }

    // It matters greatly whether a function takes a row before it sleeps or after. So the statement
    // is cancelled within each quarter of its time, to see how far it has got. Noise can only hold
    // it back, so the best of a few tries counts.
    void find_progress(std::size_t command, Duration time) {
        constexpr int parts = 4;
        const int tries = time < 100ms ? 3 : 1;
        std::vector<RowSite*> pending;
        for (Site& site : sites_)
            if (site.name.command == command) pending.push_back(&site.found);
        std::map<Oid, std::size_t> passed;
        for (int turn = 0; turn < parts * tries && !pending.empty(); ++turn) {
            const int part = turn / tries;
            std::map<Oid, std::size_t> reached;
            try {
                reached = probe_.rows_reached(path_.next_start(), command,
                                              time * (2 * part + 1) / (2 * parts));
            } catch (const server::ServerError&) {
                continue;
            }
            std::erase_if(pending, [&](RowSite* site) {
                if (reached[site->table] <= passed[site->table]) return false;
                passed[site->table] += std::max<std::size_t>(site->seen[0].size(), 1);
                site->progress = static_cast<double>(part) / parts;
                return true;
            });
        }
        for (RowSite* site : pending)
            site->progress = 1;
    }

    // A write that matches nothing, as on an empty queue, may match much when the server is busy.
    void check_found(std::size_t command, const server::Effect& effect) {
        const sql::Command& sent = script_.commands[command];
        const bool seeks_rows =
            effect.sent && (sql::is_among(sent.word, {"update", "delete"}) ||
                            (sent.word == "select" && sent.mentions(" for update")));
        const bool has_site = std::ranges::any_of(sites_, [&](const Site& site) {
            return site.name.command == command ||
                   (site.name.command < command && effect.accesses.contains(site.name.table));
        });
        sample_.doubts.found_nothing |= seeks_rows && !has_site;
    }

    void check_enough_runs(Site& site) {
        RowSite& found = site.found;
        if (found.pick == RowPick::by_key && found.drawn.empty() && !is_own(site)) {
            const bool is_fixed = never_changes(found.seen);
            const bool has_one_client =
                varies_client_ && path_.goes_on() &&
                std::ranges::count(sample_.seen_clients, 0) == std::ssize(sample_.seen_clients);
            const bool is_too_few =
                runs_.size() < (is_fixed ? runs_to_trust_a_constant : runs_to_trust_a_spread);
            sample_.doubts.too_few_runs |= is_too_few || has_one_client;
            // One row of parameters does not make a hot row.
            if (script_.imported && runs_.size() < runs_to_trust_a_constant)
                found.pick = RowPick::anywhere;
            return;
        }
        sample_.doubts.unknown_rows |= found.pick == RowPick::anywhere && !is_own(site);
    }

    const Script& script_;
    PathRunner path_;
    server::Probe& probe_;
    sql::Client client_; // As the last real run left it.
    bool varies_client_;
    std::size_t tries_ = 0;
    std::size_t rows_touched_ = 0;
    int failures_ = 0;
    std::vector<RowRun> runs_;
    std::vector<Site> sites_;
    RowSample sample_;
};

}

RowSample survey_rows(const Script& script, PathRunner path, server::Probe& probe,
                      const server::Execution& typical) {
    return RowSurveyor(script, std::move(path), probe).survey(typical);
}

}
