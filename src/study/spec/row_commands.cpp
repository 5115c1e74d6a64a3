#include "row_commands.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

// What INSERT or UPDATE gives each column that it sets, by the column's place.
using Assignments = std::map<std::size_t, const Expression*>;

bool is_default(const Expression& value) {
    return value.kind == Expression::Kind::default_value;
}

// With no `names`, the values are for the first columns. `source` has what they may refer to.
Assignments assignments_of(const Heap& heap, const std::vector<std::string>& names,
                           const std::vector<Expression>& values, Columns source) {
    Assignments assignments;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t column = names.empty() ? index : place_of(heap.columns, names[index]);
        if (column >= heap.columns.size() || !assignments.emplace(column, &values[index]).second)
            throw InputError("give each of the table's columns one value at most");
        if (!is_default(values[index]))
            assigned(evaluate(values[index], source, null_row(source)), heap.columns[column]);
    }
    return assignments;
}

// `old` is null for a new row, whose other columns get their defaults.
Row new_row(Heap& heap, const Assignments& assignments, const Tuple* old) {
    Row row = old != nullptr ? old->values : null_row(heap.columns);
    const Row before = row;
    for (std::size_t place = 0; place < row.size(); ++place) {
        const Column& column = heap.columns[place];
        const auto given = assignments.find(place);
        if (given != assignments.end() && !is_default(*given->second))
            row[place] = assigned(evaluate(*given->second, heap.columns, before), column);
        else if (given != assignments.end() || old == nullptr)
            row[place] = column.is_serial ? Value{column.type, false, ++heap.last_serials[place]}
                                          : assigned(evaluate(column.default_value), column);
    }
    for (std::size_t place = 0; place < row.size(); ++place)
        if (row[place].is_null && heap.columns[place].not_null)
            throw SqlError{fmt::format(
                R"(null value in column "{}" of relation "{}" violates not-null constraint)",
                heap.columns[place].name, heap.name)};
    return row;
}

// EvalPlanQual. A row that fails it stays locked.
Tuple* recheck(const Heap& heap, const Scan& scan, Tuple* tuple) {
    const bool passes = tuple != nullptr && satisfies(scan.conditions, heap.columns, tuple->values);
    return passes ? tuple : nullptr;
}

Expression column_named(const std::string& name) {
    return {Expression::Kind::column, {}, name};
}

std::vector<Select::Target> with_stars_expanded(const Select& select, Columns columns) {
    std::vector<Select::Target> targets;
    for (const Select::Target& target : select.targets) {
        if (!target.name.empty() || !select.from)
            targets.push_back(target);
        else
            for (const Column& column : columns)
                targets.push_back({column.name, column_named(column.name)});
    }
    return targets;
}

}

Heap& RowCommands::open(const std::string& table, LockMode mode) {
    return heaps_.by_table.at(tables_.lock_existing(table, mode)).usable();
}

std::vector<Tuple*> RowCommands::find(Heap& heap, const Scan& scan, const MvccSnapshot& snapshot) {
    const Row nulls = null_row(heap.columns);
    satisfies(scan.conditions, heap.columns, nulls);
    for (const Scan::SortKey& key : scan.order)
        evaluate(column_named(key.column), heap.columns, nulls);
    if (scan.gate) tag_of(*scan.gate);

    std::vector<Tuple*> found = access_.visible(heap, snapshot);
    const std::size_t rejected = std::erase_if(found, [&](const Tuple* tuple) {
        return !satisfies(scan.conditions, heap.columns, tuple->values);
    });
    heap.arrange(found, scan);
    if (scan.gate && found.empty() && rejected != 0)
        throw InputError("with no row to match, whether WHERE takes its lock depends on the plan");
    if (scan.gate && !found.empty()) advisory_.pass(*scan.gate);
    return found;
}

// ExecLockRows, which lies above any sort and below the limit.
std::vector<Tuple*> RowCommands::fetch(Heap& heap, const Select& select,
                                       const MvccSnapshot& snapshot) {
    std::vector<Tuple*> fetched;
    for (Tuple* tuple : find(heap, *select.from, snapshot)) {
        if (select.mode) {
            const RowRequest request{*select.mode, RowChange::none, select.wait, true};
            tuple = recheck(heap, *select.from, access_.lock(heap, *tuple, request));
        }
        if (tuple != nullptr) fetched.push_back(tuple);
        if (std::ssize(fetched) == select.from->limit) break;
    }
    return fetched;
}

ResultSet RowCommands::execute(const Select& select) {
    Heap* const heap = select.from ? &open(select.from->table, select.mode ? LockMode::row_share
                                                                           : LockMode::access_share)
                                   : nullptr;
    const Columns columns = heap != nullptr ? Columns(heap->columns) : Columns();
    const std::vector<Select::Target> targets = with_stars_expanded(select, columns);
    ResultSet result;
    for (const Select::Target& target : targets) {
        result.names.push_back(target.name);
        if (target.call)
            tag_of(*target.call);
        else
            evaluate(target.value, columns, null_row(columns));
    }

    const auto project = [&](const Row& row) {
        std::vector<std::string>& cells = result.rows.emplace_back();
        for (const Select::Target& target : targets)
            cells.push_back(target.call ? advisory_.call(*target.call)
                                        : text_of(evaluate(target.value, columns, row)));
    };
    if (heap == nullptr) {
        project({});
        return result;
    }
    const MvccSnapshot snapshot = access_.transaction_snapshot();
    // A plan may compute the targets of rows that it never returns.
    for (const Tuple* tuple : access_.visible(*heap, snapshot))
        if (satisfies(select.from->conditions, columns, tuple->values)) project(tuple->values);
    result.rows.clear();
    for (const Tuple* tuple : fetch(*heap, select, snapshot))
        project(tuple->values);
    return result;
}

void RowCommands::execute(const Insert& insert) {
    Heap& heap = open(insert.table, LockMode::row_exclusive);
    std::vector<Assignments> rows;
    for (const std::vector<Expression>& values : insert.rows)
        rows.push_back(assignments_of(heap, insert.columns, values, {}));
    std::vector<Change> changes;
    for (const Assignments& row : rows)
        changes.push_back({nullptr, &access_.insert(heap, new_row(heap, row, nullptr))});
    fire_triggers(heap, changes);
}

// ExecUpdate. If the row has moved, it starts again on the newest version, which is now locked.
void RowCommands::execute(const Update& update) {
    Heap& heap = open(update.scan.table, LockMode::row_exclusive);
    const Assignments assignments =
        assignments_of(heap, update.columns, update.values, heap.columns);
    std::vector<Change> changes;
    for (Tuple* tuple : find(heap, update.scan, access_.transaction_snapshot())) {
        while (tuple != nullptr) {
            Row values = new_row(heap, assignments, tuple);
            const RowMode mode =
                heap.changes_key(tuple->values, values) ? RowMode::update : RowMode::no_key_update;
            Tuple* const locked = access_.lock(heap, *tuple, {mode, RowChange::update});
            if (locked == tuple) {
                changes.push_back({tuple, &access_.update(heap, *tuple, std::move(values))});
                break;
            }
            tuple = recheck(heap, update.scan, locked);
        }
    }
    fire_triggers(heap, changes);
}

void RowCommands::execute(const Delete& removal) {
    Heap& heap = open(removal.scan.table, LockMode::row_exclusive);
    std::vector<Change> changes;
    for (Tuple* tuple : find(heap, removal.scan, access_.transaction_snapshot())) {
        while (tuple != nullptr) {
            Tuple* const locked = access_.lock(heap, *tuple, {RowMode::update, RowChange::remove});
            if (locked == tuple) {
                access_.remove(*tuple);
                changes.push_back({tuple, nullptr});
                break;
            }
            tuple = recheck(heap, removal.scan, locked);
        }
    }
    fire_triggers(heap, changes);
}

// A row's triggers fire in the order of their names, which puts those of a parent first.
void RowCommands::fire_triggers(Heap& heap, const std::vector<Change>& changes) {
    for (const Change& change : changes) {
        if (change.before != nullptr) check_children(heap, change);
        if (change.after != nullptr) check_parents(heap, change);
    }
}

// ri_restrict. It looks for children that a REPEATABLE READ snapshot would miss, too.
void RowCommands::check_children(Heap& parent, const Change& change) {
    for (const auto& [child, key] : heaps_.references_to(parent.oid)) {
        const Value& old = change.before->values[key->parent_column];
        if (old.is_null ||
            (change.after != nullptr && are_equal(old, change.after->values[key->parent_column])))
            continue;
        if (!tables_.lock_if_it_survives(child->oid, LockMode::row_share)) continue;
        if (!lock_key(parent, key->parent_column, old, true) &&
            lock_key(*child, key->column, old, true))
            throw SqlError{fmt::format(R"(update or delete on table "{}" violates foreign key )"
                                       R"(constraint "{}" on table "{}")",
                                       parent.name, key->name, child->name)};
        tables_.unlock(child->oid, LockMode::row_share);
    }
}

// RI_FKey_check. An unchanged key is checked again if this transaction made the old version.
void RowCommands::check_parents(const Heap& child, const Change& change) {
    for (const ForeignKey& key : child.foreign_keys) {
        const Value& value = change.after->values[key.column];
        if (change.before != nullptr &&
            (value.is_null || (are_equal(value, change.before->values[key.column]) &&
                               !access_.is_own(change.before->creator))))
            continue;
        Heap& parent = heaps_.by_table.at(key.parent);
        open(parent.name, LockMode::row_share);
        if (!value.is_null && !lock_key(parent, key.parent_column, value, false))
            throw SqlError{fmt::format(
                R"(insert or update on table "{}" violates foreign key constraint "{}")",
                child.name, key.name)};
        tables_.unlock(parent.oid, LockMode::row_share);
    }
}

// SELECT FROM heap WHERE column = key LIMIT 1 FOR KEY SHARE
bool RowCommands::lock_key(Heap& heap, std::size_t column, const Value& key, bool sees_latest) {
    const Expression match{
        Expression::Kind::operation,
        {},
        "=",
        {column_named(heap.columns[column].name), {Expression::Kind::constant, key}}};
    const Select select{{}, Scan{heap.name, {match}, {}, {}, 1}, RowMode::key_share};
    open(heap.name, LockMode::row_share);
    return !fetch(heap, select,
                  sees_latest ? access_.latest_snapshot() : access_.transaction_snapshot())
                .empty();
}

}
