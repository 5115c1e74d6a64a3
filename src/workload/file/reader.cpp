#include "distribution.hpp"
#include "format_1.hpp"
#include "keywords.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/workload/directive.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "step_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::workload_file {
namespace {

constexpr std::uint32_t max_clients = 100'000;
constexpr std::size_t max_distributions = 10'000;
constexpr std::size_t max_gaps = 100;
constexpr std::size_t max_transactions = 100'000;

class Reader {
public:
    explicit Reader(std::string_view file) : file_(file) {}

    Workload read(const std::vector<Line>& lines) {
        const auto format =
            for_each_directive(lines, file_, {"workload", format_version},
                               [this](Directive& directive) { dispatch(directive); });
        if (!format) refuse_file("the file is empty; a workload begins with `format 2`");
        enter(Section::none);
        workload_.relations = relations_.finish(file_);
        if (std::ranges::all_of(workload_.groups, [](auto& group) { return group.mix.empty(); }))
            refuse_file("no client runs anything; add `group NAME` and, under it, "
                        "`run TRANSACTION`");
        if (format == 1) convert_format_1(workload_);
        return std::move(workload_);
    }

private:
    enum class Section { none, transaction, group };

    void dispatch(Directive& directive) {
        const auto& keyword = directive.keyword();
        if (StepReader::is_step(keyword)) return read_step(directive);
        if (keyword == "transaction") return read_transaction(directive);
        if (keyword == "group") return read_group(directive);
        if (keyword == "run") return read_run(directive);
        if (keyword == "coverage") return read_coverage(directive);
        if (keyword == "distribution") {
            std::string name = distribution_names_.declare(directive);
            return workload_.distributions.push_back(read_distribution(std::move(name), directive));
        }
        if (keyword == "size") return read_size(directive);
        if (keyword == "missing") return read_gap(directive);
        if (keyword == "statistics") {
            const double days = directive.amount("days", 0, 36'500).value_or(0);
            workload_.statistics_age = std::chrono::round<std::chrono::seconds>(
                std::chrono::duration<double, std::chrono::days::period>(days));
            return;
        }
        if (keyword == "description") {
            workload_.description = directive.next("a text in quotes");
            return;
        }
        for (const auto& [word, kind] : relation_kinds)
            if (keyword == word) return relations_.declare(kind, directive);
        refuse_keyword(keyword);
    }

    void read_transaction(Directive& directive) {
        enter(Section::transaction);
        steps_.begin_list();
        Transaction& transaction = workload_.transactions.emplace_back();
        transaction.name = transaction_names_.declare(directive);
        transaction.plan = static_cast<PlanKind>(directive.choice("plan", plan_kinds).value_or(0));
        transaction.script = directive.option("script").value_or("");
        transaction.upper_bound = directive.flag("upper_bound");
    }

    Coverage& coverage() {
        return workload_.coverage ? *workload_.coverage : workload_.coverage.emplace();
    }

    void read_coverage(Directive& directive) {
        coverage().calls = directive.amount("calls", 0, 1);
        coverage().time = directive.amount("time", 0, 1);
    }

    void read_gap(Directive& directive) {
        const auto kind = directive.next_among(gap_kinds);
        if (!kind) {
            const std::vector known(gap_kinds.begin(), gap_kinds.end());
            refuse_unknown("kind", directive.next("a kind"), known, "use " + alternatives(known));
        }
        if (coverage().missing.size() == max_gaps)
            throw InputError(fmt::format("more than {} `missing` lines; join some", max_gaps));
        coverage().missing.push_back(
            {static_cast<Gap::Kind>(*kind), directive.next("a text in quotes")});
    }

    void read_size(Directive& directive) {
        const auto amount = [&](std::string_view key) {
            return static_cast<std::uint64_t>(directive.amount(key, 0, 1e15).value_or(0));
        };
        TableSize& size = workload_.sizes.emplace_back();
        size.nspname = directive.next("a schema and a table");
        size.relname = directive.next("a table after the schema");
        size.pages = amount("pages");
        size.index_pages = amount("index_pages");
        size.rows = amount("rows");
        size.writes_per_second = directive.amount("writes", 0, 1e12);
    }

    void read_step(Directive& directive) {
        if (section_ != Section::transaction)
            throw InputError(directive.keyword() + " is a step; put it under `transaction NAME`");
        workload_.transactions.back().steps.push_back(steps_.read(directive));
    }

    void read_group(Directive& directive) {
        enter(Section::group);
        auto& group = workload_.groups.emplace_back();
        group.name = group_names_.declare(directive);
        group.clients = directive.count("clients", 1, max_clients).value_or(1);
        group.rate = directive.amount("rate", 0.001, 1e9).value_or(0);
        group.think_time = directive.duration("think").value_or(Duration{});
        group.start = directive.duration("start");
        group.retries = directive.count("retries", 0, 1'000'000).value_or(0);
        group.retry_pause = directive.duration("retry_pause").value_or(Duration{});
        if (group.rate > 0 && group.think_time > Duration::zero())
            throw InputError("rate and think both pace the group; keep one");
        if (workload_.clients() > max_clients)
            throw InputError(
                fmt::format("the groups have over {} clients; use fewer", max_clients));
    }

    void read_run(Directive& directive) {
        if (section_ != Section::group) throw InputError("put `run` under `group NAME`");
        const auto transaction = transaction_names_.find(directive.next("a transaction's name"));
        const auto weight = directive.amount("weight", 1e-18, 1e18).value_or(1);
        workload_.groups.back().mix.push_back({transaction, weight});
    }

    void enter(Section section) {
        if (section_ == Section::transaction) steps_.end_transaction();
        section_ = section;
    }

    [[noreturn]] static void refuse_keyword(std::string_view keyword) {
        std::vector<std::string_view> known{"description",  "coverage", "missing", "statistics",
                                            "transaction",  "group",    "run",     "for",
                                            "distribution", "size"};
        for (const auto& [word, kind] : relation_kinds)
            known.push_back(word);
        std::ranges::copy(StepReader::keywords(), std::back_inserter(known));
        refuse_unknown("keyword", keyword, known, "use " + alternatives(known));
    }

    [[noreturn]] void refuse_file(std::string_view reason) const {
        throw InputError(fmt::format("{}: {}", file_, reason));
    }

    std::string_view file_;
    Workload workload_;
    Relations relations_;
    Names distribution_names_{"distribution", max_distributions};
    StepReader steps_{file_, relations_, distribution_names_};
    Names transaction_names_{"transaction", max_transactions};
    Names group_names_{"group", Workload::max_groups};
    Section section_ = Section::none;
};

}
}

namespace pgcontend {

Workload read_workload(const std::string& path) {
    return workload_file::Reader(path).read(read_lines(path));
}

Workload parse_workload(std::string_view text, std::string_view name) {
    return workload_file::Reader(name).read(split_lines(text, name));
}

}
