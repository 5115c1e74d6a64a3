#include "pgcontend/study/rehearse/migration.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"
#include "pgcontend/workload/directive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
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

bool is_table(const Relation& relation) {
    return relation.kind == RelationKind::table || relation.kind == RelationKind::partitioned_table;
}

// The setting lock_timeout is the traffic's.
ClientGroup session_named(std::string name) {
    return {.name = std::move(name),
            .mix = {},
            .start = std::chrono::seconds(1),
            .lock_timeout = Duration::zero(),
            .once = true};
}

class Reader {
public:
    Reader(Workload traffic, std::string_view file) : workload_(std::move(traffic)), file_(file) {
        for (std::uint32_t index = 0; index < relations_.size(); ++index) {
            by_name_.emplace(relations_[index].name, index);
            by_oid_.push_back(index);
        }
        std::ranges::sort(by_oid_, {}, [&](std::uint32_t index) { return relations_[index].oid; });
        for (const std::uint32_t index : by_oid_)
            children_[relations_[index].parent].push_back(index);
    }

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

        std::vector<std::uint32_t> tables;
        for (const std::uint32_t index : by_oid_)
            if (is_table(relations_[index]) && relations_[index].oid >= Tenants::first_user_oid)
                tables.push_back(index);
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
        std::vector<std::uint32_t> locked{find(line.next("a relation's name"))};
        LockMode mode = is_reader ? LockMode::access_share : LockMode::access_exclusive;
        if (const auto given = line.option("mode")) mode = parse_lock_mode(*given);

        // Breadth first and by OID, as find_all_inheritors() goes. A query locks indexes too.
        for (std::size_t next = 0; next < locked.size(); ++next) {
            const auto children = children_.find(relations_[locked[next]].oid);
            if (children == children_.end()) continue;
            for (const std::uint32_t child : children->second)
                if (is_table(relations_[child]) ? !only : is_reader && relations_[child].is_index())
                    locked.push_back(child);
        }
        add(locked, {.target = {}, .mode = mode}, line.duration("hold").value_or(Duration::zero()));
    }

    // A statement: its locks, and then a sleep, which tells it from the next.
    void add(const std::vector<std::uint32_t>& relations, step::Lock lock, Duration hold) {
        locks_ +=
            relations.size() * (reader_stays_ && !lock.every_tenant ? 1 : workload_.tenants.count);
        if (locks_ > max_locks)
            throw InputError(
                fmt::format("the file takes more than 5,000,000 locks; rehearse it {}",
                            workload_.tenants.count > 1 ? "with fewer tenants" : "in parts"));
        for (const std::uint32_t relation : relations) {
            lock.target.relation.first = relation;
            script().steps.emplace_back(lock);
        }
        script().steps.emplace_back(step::Sleep{hold});
    }

    std::uint32_t find(const std::string& name) const {
        if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
        std::vector<std::string_view> names;
        std::vector<std::string_view> examples;
        for (const Relation& relation : relations_) {
            names.push_back(relation.name);
            if (is_table(relation) && examples.size() < 3) examples.push_back(relation.name);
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
    const std::vector<Relation>& relations_ = workload_.relations;
    std::string_view file_;
    std::unordered_map<std::string_view, std::uint32_t> by_name_;
    std::vector<std::uint32_t> by_oid_;
    std::unordered_map<Oid, std::vector<std::uint32_t>> children_;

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

Migration parse_migration(const std::vector<Line>& lines, std::string_view file, Workload traffic) {
    Reader reader(std::move(traffic), file);
    workload_file::for_each_directive(lines, file, {"migration", migration_format},
                                      [&](Directive& line) { reader.read(line); });
    return reader.finish();
}

}
