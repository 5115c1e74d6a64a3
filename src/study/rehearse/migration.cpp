#include "pgcontend/study/rehearse/migration.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/sql/locks.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"
#include "pgcontend/workload/directive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace pgcontend::rehearse {
namespace {

using workload_file::Directive;
using workload_file::parse_time;
using workload_file::PlacedError;
using workload_file::refuse_unknown;

constexpr int migration_format = 1;
constexpr std::size_t max_blockers = 100;
constexpr std::size_t max_transactions = 10'000;
constexpr std::size_t max_locks = 5'000'000;
constexpr std::int64_t max_retries = 10'000;

class Reader {
public:
    Reader(Workload traffic, unsigned release, std::string_view file)
        : workload_(std::move(traffic)), release_(release), file_(file) {}

    void read(Directive& line) {
        const std::string& keyword = line.keyword();
        if (keyword == "start")
            own_.start = read_time(line);
        else if (keyword == "lock_timeout")
            own_.lock_timeout = read_time(line);
        else if (keyword == "cancel")
            cancel_ = read_time(line);
        else if (keyword == "retries")
            read_retries(line);
        else if (keyword == "transaction")
            read_transaction(line);
        else if (keyword == "reader" || keyword == "dump")
            read_blocker(line);
        else if (keyword == "lock")
            read_lock(line);
        else {
            const std::vector<std::string_view> known{"start",  "lock_timeout", "cancel", "retries",
                                                      "reader", "transaction",  "dump",   "lock"};
            refuse_unknown("keyword", keyword, known, "use " + alternatives(known));
        }
    }

    Migration finish() {
        close_script();
        if (own_.mix.empty())
            throw InputError(fmt::format("{}: there is nothing to rehearse; write `format 1`, then "
                                         "`transaction NAME` and its `lock` lines",
                                         file_));
        if (cancel_ && *cancel_ <= *own_.start)
            throw PlacedError(file_, given_.at("cancel"),
                              "cancel counts from the start of the traffic; give a time after the "
                              "migration's start, " +
                                  format_duration(*own_.start));
        own_.every_tenant = true;
        workload_.groups.push_back(own_);
        return {std::move(workload_), cancel_};
    }

private:
    void only_once(const Directive& line) {
        if (!given_.emplace(line.keyword(), line.line()).second)
            throw InputError(fmt::format(
                "{} is given twice; it applies to the whole file, so keep one", line.keyword()));
    }

    Duration read_time(Directive& line) {
        only_once(line);
        return parse_time(line.next("a time, such as 2s"));
    }

    void read_retries(Directive& line) {
        only_once(line);
        own_.retries =
            static_cast<std::uint32_t>(parse_integer(line.next("a number"), 0, max_retries));
        own_.retry_pause = line.duration("pause").value_or(Duration::zero());
    }

    void read_transaction(Directive& line) {
        open_script(line, own_.mix.size(), max_transactions);
        own_.mix.push_back({script_number(), 1, line.duration("after").value_or(Duration::zero())});
        reader_stays_.reset();
    }

    void read_blocker(Directive& line) {
        open_script(line, blockers_++, max_blockers);
        ClientGroup blocker = session_named(script().name);
        if (blocker.name == migration_name ||
            std::ranges::count(workload_.groups, blocker.name, &ClientGroup::name) > 0)
            throw InputError(in_quotes(blocker.name) +
                             " names other sessions; choose another name");
        blocker.start = line.duration("start").value_or(Duration::zero());
        blocker.mix = {{script_number()}};
        workload_.groups.push_back(blocker);
        reader_stays_ = line.duration("length");
        line.finish();
        if (!reader_stays_)
            throw InputError(line.keyword() + " needs a length, such as length=30s");
        if (line.keyword() == "reader") return;

        const sql::Oids tables = sql::locked_by_pg_dump(catalog_);
        if (tables.empty()) throw InputError("the workload has no table to dump");
        add(tables, {.target = {}, .every_tenant = true}, {});
        close_script();
    }

    void read_lock(Directive& line) {
        if (!is_open_)
            throw InputError("lock belongs to a transaction or a reader; put `transaction NAME` "
                             "before it");
        const bool only = line.flag("only");
        const bool is_reader = reader_stays_.has_value();
        const Oid table = find(line.next("a relation's name"));
        LockMode mode = is_reader ? LockMode::access_share : LockMode::access_exclusive;
        if (const auto given = line.option("mode")) mode = parse_lock_mode(*given);

        // A reader is a query, and a transaction is DDL.
        const sql::Oids locked = !is_reader ? sql::locked_by_lock_table(catalog_, table, only)
                                 : only     ? sql::opened_by_planner_only(catalog_, table)
                                            : sql::opened_by_planner(catalog_, {table}, release_);
        add(locked, {.target = {}, .mode = mode}, line.duration("hold").value_or(Duration::zero()));
    }

    // A statement: its locks, and then a sleep, which tells it from the next.
    void add(const sql::Oids& relations, step::Lock lock, Duration hold) {
        locks_ +=
            relations.size() * (reader_stays_ && !lock.every_tenant ? 1 : workload_.tenants.count);
        if (locks_ > max_locks)
            throw InputError(
                fmt::format("the file takes more than 5,000,000 locks; rehearse it {}",
                            workload_.tenants.count > 1 ? "with fewer tenants" : "in parts"));
        for (const Oid relation : relations) {
            lock.target.relation.first = catalog_.place_of(relation);
            script().steps.emplace_back(lock);
        }
        script().steps.emplace_back(step::Sleep{hold});
    }

    Oid find(const std::string& name) const {
        if (const sql::Oids found = catalog_.named(name); !found.empty()) return found.front();
        std::vector<std::string_view> names;
        std::vector<std::string_view> examples;
        for (const Relation& relation : catalog_) {
            names.push_back(relation.name);
            if (relation.is_table() && examples.size() < 3) examples.push_back(relation.name);
        }
        refuse_unknown("relation", name, names,
                       examples.empty()
                           ? "the workload has no tables"
                           : "use one of the workload's, such as " + alternatives(examples));
    }

    Transaction& script() { return workload_.transactions.back(); }
    std::uint32_t script_number() const {
        return static_cast<std::uint32_t>(workload_.transactions.size() - 1);
    }

    void open_script(Directive& line, std::size_t count, std::size_t limit) {
        close_script();
        if (count == limit)
            throw InputError(fmt::format("a file may have at most {} of these", limit));
        workload_.transactions.push_back({line.next("a name"), {}});
        script_line_ = line.line();
        is_open_ = true;
    }

    void close_script() {
        if (!std::exchange(is_open_, false)) return;
        if (script().steps.empty())
            throw PlacedError(file_, script_line_,
                              in_quotes(script().name) + " locks nothing; add a `lock` line");
        if (reader_stays_) script().steps.emplace_back(step::Sleep{*reader_stays_});
    }

    Workload workload_;
    const Catalog& catalog_ = workload_.relations;
    unsigned release_;
    std::string_view file_;

    ClientGroup own_ = session_named(std::string(migration_name));
    std::optional<Duration> cancel_;
    std::map<std::string, std::size_t> given_; // Keywords, with their lines.
    std::size_t blockers_ = 0;
    std::size_t locks_ = 0;

    // Of the last transaction or reader.
    bool is_open_ = false; // It takes `lock` lines.
    std::size_t script_line_ = 0;
    std::optional<Duration> reader_stays_;
};

}

// The setting lock_timeout is the traffic's.
ClientGroup session_named(std::string name) {
    return {.name = std::move(name),
            .mix = {},
            .start = std::chrono::seconds(1),
            .lock_timeout = Duration::zero(),
            .once = true};
}

Migration parse_migration(const std::vector<Line>& lines, std::string_view file, Workload traffic,
                          unsigned release) {
    Reader reader(std::move(traffic), release, file);
    workload_file::for_each_directive(lines, file, {"migration", migration_format},
                                      [&](Directive& line) { reader.read(line); });
    return reader.finish();
}

}
