#include "gates.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/lock/mode_set.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgcontend::server {
namespace {

constexpr LockMode shut = LockMode::share_update_exclusive;
// Each wait takes a millisecond, the shortest deadlock_timeout.
constexpr std::size_t max_gated_partitions = 256;
constexpr std::size_t sampled_partitions = 32;

}

// As a replica, the session fires no event trigger.
Gates::Gates(Instance& instance, const std::string& database, std::string_view migration)
    : session_(instance, database, "-c session_replication_role=replica -c lock_timeout=1s") {
    std::string word;
    for (const char c : lower_case(migration) + ' ') {
        if (is_word_character(c))
            word += c;
        else if (!word.empty())
            mentioned_.insert(std::exchange(word, {}));
    }
}

std::vector<Oid> Gates::choose(const Survey& survey) const {
    std::map<Oid, std::vector<Oid>> trees;
    for (const auto& [oid, facts] : survey)
        if (const Relation& relation = facts.relation;
            relation.is_table() || relation.kind == RelationKind::view ||
            relation.kind == RelationKind::materialized_view)
            trees[root_in(survey, oid)].push_back(oid);

    std::vector<Oid> named, others;
    for (const auto& [root, tree] : trees)
        for (std::size_t index = 0; index < tree.size(); ++index) {
            const Relation& relation = survey.at(tree[index]).relation;
            if (mentioned_.contains(lower_case(relation.relname)))
                named.push_back(relation.oid);
            else if (tree.size() <= max_gated_partitions || relation.oid == root ||
                     relation.is_default_partition || index < 3 || index + 2 >= tree.size() ||
                     index % (tree.size() / sampled_partitions) == 0)
                others.push_back(relation.oid);
        }
    named.insert(named.end(), others.begin(), others.end());
    named.resize(std::min(named.size(), max_gates));
    return named;
}

void Gates::close(const Survey& survey) {
    for (const Oid oid : choose(survey)) {
        if (const auto old = gates_.find(oid); old != gates_.end()) {
            if (old->second.mode == shut) continue;
            finish(oid, old->second.mode);
            gates_.erase(old);
        }
        const Relation& relation = survey.at(oid).relation;
        const Gate gate{shut, relation.kind,
                        session_.identifier(relation.nspname) + '.' +
                            session_.identifier(relation.relname)};
        if (gates_.size() < max_gates && prepare(oid, gate)) gates_.emplace(oid, gate);
    }
}

void Gates::open_all() {
    for (const auto& [oid, gate] : std::exchange(gates_, {}))
        finish(oid, gate.mode);
}

void Gates::open_views() {
    std::erase_if(gates_, [&](const auto& entry) {
        const auto& [oid, gate] = entry;
        if (gate.kind != RelationKind::view && gate.kind != RelationKind::materialized_view)
            return false;
        finish(oid, gate.mode);
        return true;
    });
}

bool Gates::let_through(Oid relation, LockMode mode) {
    const auto found = gates_.find(relation);
    if (found == gates_.end() || !conflict(found->second.mode, mode)) return false;
    Gate& gate = found->second;
    const LockMode old = gate.mode;
    // The new lock does not conflict with the waiting request, so it need not queue behind it.
    gate.mode = mode == shut ? LockMode::row_exclusive : LockMode::access_share;
    if (mode == LockMode::access_exclusive || gate.kind == RelationKind::view ||
        gate.kind == RelationKind::materialized_view || !prepare(relation, gate))
        gates_.erase(found);
    finish(relation, old);
    return true;
}

Oid Gates::let_past(std::uint64_t transaction) {
    const Rows rows = session_.run(fmt::format(
        "SELECT split_part(gid, ' ', 2) FROM pg_prepared_xacts WHERE transaction = '{}'",
        transaction));
    const auto found = rows.size() == 1 ? gates_.find(rows.oid(0, 0)) : gates_.end();
    if (found == gates_.end()) return 0;
    finish(found->first, found->second.mode);
    gates_.erase(found);
    return rows.oid(0, 0);
}

// LOCK refuses a materialized view, and goes on to a view's tables. COMMENT takes the first mode on
// either, and is never committed.
bool Gates::prepare(Oid relation, const Gate& gate) {
    std::string mode(format_lock_mode(gate.mode));
    std::ranges::replace(mode, '_', ' ');
    const std::string lock =
        gate.kind == RelationKind::view ? fmt::format("COMMENT ON VIEW {} IS NULL", gate.name)
        : gate.kind == RelationKind::materialized_view
            ? fmt::format("COMMENT ON MATERIALIZED VIEW {} IS NULL", gate.name)
            : fmt::format("LOCK TABLE ONLY {} IN {} MODE NOWAIT", gate.name, mode);
    try {
        session_.run(fmt::format("BEGIN; {}; PREPARE TRANSACTION 'gate {} {}'", lock, relation,
                                 number(gate.mode)));
        return true;
    } catch (const ServerError&) {
        // The migration holds it, or it is a temporary table of its own.
        session_.run("ROLLBACK");
        return false;
    }
}

void Gates::finish(Oid relation, LockMode mode) {
    session_.run(fmt::format("ROLLBACK PREPARED 'gate {} {}'", relation, number(mode)));
}

}
