#include "pgcontend/study/rehearse/migration.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"
#include "pgcontend/workload/directive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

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

class Reader {
public:
    Reader(const Workload& workload, std::string_view file) : workload_(workload), file_(file) {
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
            migration_.start = read_time(line);
        else if (keyword == "lock_timeout")
            migration_.lock_timeout = read_time(line);
        else if (keyword == "cancel")
            migration_.cancel = read_time(line);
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
        if (migration_.transactions.empty())
            throw InputError(fmt::format("{}: there is nothing to rehearse; write `format 1`, then "
                                         "`transaction NAME` and its `lock` lines",
                                         file_));
        if (migration_.cancel && *migration_.cancel <= migration_.start)
            throw PlacedError(file_, given_.at("cancel"),
                              "cancel counts from the start of the traffic; give a time after the "
                              "migration's start, " +
                                  format_duration(migration_.start));
        return std::move(migration_);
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
        migration_.retries =
            static_cast<std::uint32_t>(parse_integer(line.next("a number"), 0, max_retries));
        migration_.retry_pause = line.duration("pause").value_or(Duration::zero());
    }

    void read_transaction(Directive& line) {
        open_script(line, migration_.transactions, max_transactions).delay =
            line.duration("after").value_or(Duration::zero());
        is_reader_ = false;
    }

    void read_blocker(Directive& line) {
        Script& blocker = open_script(line, migration_.blockers, max_blockers);
        if (blocker.name == migration_name || !blocker_names_.insert(blocker.name).second ||
            std::ranges::count(workload_.groups, blocker.name, &ClientGroup::name) > 0)
            throw InputError(in_quotes(blocker.name) +
                             " names other sessions; choose another name");
        blocker.delay = line.duration("start").value_or(Duration::zero());
        const auto length = line.duration("length");
        line.finish();
        if (!length) throw InputError(line.keyword() + " needs a length, such as length=30s");
        blocker.length = *length;
        is_reader_ = line.keyword() == "reader";
        if (is_reader_) return;

        Statement all{
            .relations = {}, .mode = LockMode::access_share, .tenants = workload_.tenants.count};
        for (const std::uint32_t index : by_oid_)
            if (is_table(relations_[index]) && relations_[index].oid >= Tenants::first_user_oid)
                all.relations.push_back(index);
        if (all.relations.empty()) throw InputError("the workload has no table to dump");
        add(std::move(all));
        script_ = nullptr;
    }

    void read_lock(Directive& line) {
        if (script_ == nullptr)
            throw InputError("lock belongs to a transaction or a reader; put `transaction NAME` "
                             "before it");
        const bool only = line.flag("only");
        Statement statement{{find(line.next("a relation's name"))}};
        if (is_reader_) statement.mode = LockMode::access_share;
        if (const auto mode = line.option("mode")) statement.mode = parse_lock_mode(*mode);
        statement.hold = line.duration("hold").value_or(Duration::zero());

        // Breadth first and by OID, as find_all_inheritors() goes. A query locks indexes too.
        for (std::size_t next = 0; next < statement.relations.size(); ++next) {
            const auto children = children_.find(relations_[statement.relations[next]].oid);
            if (children == children_.end()) continue;
            for (const std::uint32_t child : children->second)
                if (is_table(relations_[child]) ? !only
                                                : is_reader_ && relations_[child].is_index())
                    statement.relations.push_back(child);
        }
        add(std::move(statement));
    }

    void add(Statement statement) {
        locks_ += statement.relations.size() * (is_reader_ ? 1 : workload_.tenants.count);
        if (locks_ > max_locks)
            throw InputError(
                fmt::format("the file takes more than 5,000,000 locks; rehearse it {}",
                            workload_.tenants.count > 1 ? "with fewer tenants" : "in parts"));
        script_->statements.push_back(std::move(statement));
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

    Script& open_script(Directive& line, std::vector<Script>& scripts, std::size_t limit) {
        close_script();
        if (scripts.size() == limit)
            throw InputError(fmt::format("a file may have at most {} of these", limit));
        script_ = &scripts.emplace_back();
        script_->name = line.next("a name");
        script_line_ = line.line();
        return *script_;
    }

    void close_script() const {
        if (script_ != nullptr && script_->statements.empty())
            throw PlacedError(file_, script_line_,
                              in_quotes(script_->name) + " locks nothing; add a `lock` line");
    }

    const Workload& workload_;
    const std::vector<Relation>& relations_ = workload_.relations;
    std::string_view file_;
    std::unordered_map<std::string_view, std::uint32_t> by_name_;
    std::vector<std::uint32_t> by_oid_;
    std::unordered_map<Oid, std::vector<std::uint32_t>> children_;

    Migration migration_;
    std::map<std::string, std::size_t> given_; // Keywords, with their lines.
    std::set<std::string> blocker_names_;
    std::size_t locks_ = 0;
    Script* script_ = nullptr; // The one that takes `lock` lines.
    std::size_t script_line_ = 0;
    bool is_reader_ = false;
};

}

Migration parse_migration(const std::vector<Line>& lines, std::string_view file,
                          const Workload& workload) {
    Reader reader(workload, file);
    workload_file::for_each_directive(lines, file, {"migration", migration_format},
                                      [&](Directive& line) { reader.read(line); });
    return reader.finish();
}

}
