#include "statements.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pgcontend::advising {
namespace {

bool has_server_name(const Relation& relation) {
    return !relation.nspname.empty() && !relation.relname.empty();
}

std::string qualified(const Relation& relation) {
    return quote_identifier(relation.nspname) + '.' + quote_identifier(relation.relname);
}

// For DDL that has no CONCURRENTLY: it gives up before the queue behind it becomes an outage.
std::string with_lock_timeout(const std::string& ddl) {
    return fmt::format("BEGIN; SET LOCAL lock_timeout = '1s'; {}; COMMIT;", ddl);
}

// Builds an index as PostgreSQL's manual does a partitioned one: the parent's alone, then each
// partition's concurrently, to be attached.
class Rebuilder {
public:
    Rebuilder(const Workload& workload, const Relation& whole) : definition_(whole.definition) {
        for (const Relation& relation : workload.relations) {
            if (relation.is_index() && (&relation == &whole || relation.part_of == whole.oid))
                indexes_[relation.parent] = &relation;
            else if (!relation.is_index() && relation.kind != RelationKind::toast)
                partitions_.emplace(relation.parent, &relation);
        }
    }

    // False if the workload lacks a name, or a partition's index.
    bool build_on(const Relation& table) {
        const auto found = indexes_.find(table.oid);
        if (found == indexes_.end() || !has_server_name(table) || !has_server_name(*found->second))
            return false;
        const Relation& index = *found->second;
        const bool is_partitioned = index.kind == RelationKind::partitioned_index;
        const std::string create =
            fmt::format("CREATE INDEX {}{} ON {}{} USING {}", is_partitioned ? "" : "CONCURRENTLY ",
                        quote_identifier(index.relname), is_partitioned ? "ONLY " : "",
                        qualified(table), definition_);
        statements.push_back(is_partitioned ? with_lock_timeout(create) : create + ';');

        for (auto [next, end] = partitions_.equal_range(table.oid); is_partitioned && next != end;
             ++next) {
            if (!build_on(*next->second)) return false;
            statements.push_back(with_lock_timeout(
                fmt::format("ALTER INDEX {} ATTACH PARTITION {}", qualified(index),
                            qualified(*indexes_[next->second->oid]))));
        }
        return true;
    }

    std::vector<std::string> statements;

private:
    const std::string& definition_;
    std::map<Oid, const Relation*> indexes_;         // By table.
    std::multimap<Oid, const Relation*> partitions_; // By parent.
};

}

std::string quote_identifier(std::string_view name) {
    const bool needs_escapes = printable(name) != name;
    std::string quoted = needs_escapes ? "U&\"" : "\"";
    for (std::size_t at = 0; at < name.size(); ++at) {
        const auto byte = static_cast<unsigned char>(name[at]);
        // In UTF-8, U+0080 to U+009F are 0xC2 and then their own number.
        const bool is_c1 = byte == 0xc2 && at + 1 < name.size() && (name[at + 1] & 0xe0) == 0x80;
        if (needs_escapes && (byte < 0x20 || byte == 0x7f || byte == '\\' || is_c1))
            quoted +=
                fmt::format("\\{:04X}", static_cast<unsigned char>(name[at += is_c1 ? 1 : 0]));
        else
            quoted.append(byte == '"' ? 2 : 1, name[at]);
    }
    return quoted + '"';
}

std::string alter_system(const NamedValue& setting) {
    const char* quote = std::holds_alternative<std::string>(setting.value) ? "'" : "";
    return fmt::format("ALTER SYSTEM SET {0} = {1}{2}{1};", setting.key, quote,
                       to_text(setting.value));
}

std::optional<Reversible> drop_index(const Workload& workload, std::uint32_t number) {
    const Relation& index = workload.relations[number];
    if (index.scans != 0U || index.unique || index.supports_foreign_key ||
        index.definition.empty() || index.part_of != 0)
        return std::nullopt;
    const auto table = std::ranges::find(workload.relations, index.parent, &Relation::oid);
    Rebuilder rebuilder(workload, index);
    if (table == workload.relations.end() || !rebuilder.build_on(*table)) return std::nullopt;
    return Reversible{{index.kind == RelationKind::partitioned_index
                           ? with_lock_timeout("DROP INDEX " + qualified(index))
                           : fmt::format("DROP INDEX CONCURRENTLY {};", qualified(index))},
                      std::move(rebuilder.statements)};
}

// pg_partition_tree() would lock every partition, and pg_partition_root() locks none.
const char* const unused_indexes_query =
    "SELECT coalesce(pg_partition_root(indexrelid), indexrelid::regclass) AS never_scanned, "
    "pg_stat_get_db_stat_reset_time((SELECT oid FROM pg_database WHERE datname = "
    "current_database())) AS since FROM pg_index i "
    "WHERE indexrelid >= 16384 AND current_setting('track_counts')::bool GROUP BY 1 "
    "HAVING sum(pg_stat_get_numscans(indexrelid)) = 0 AND NOT bool_or(indisunique OR "
    "indisexclusion OR indisreplident OR indexprs IS NOT NULL OR EXISTS (SELECT FROM pg_constraint "
    "WHERE contype = 'f' "
    "AND conrelid = i.indrelid AND i.indkey[0] = ANY (conkey))) ORDER BY 1;";

}
