#include "format_1.hpp"

#include <algorithm>

namespace pgcontend::workload_file {
namespace {

constexpr std::string_view captured_mark = ", captured from PostgreSQL ";
constexpr std::string_view imported_mark = ", imported from pg_locks";
constexpr std::string_view incomplete_mark = "; incomplete: ";
constexpr std::string_view upper_bound_mark = "; upper bound: ";

void find_plan_in_name(Transaction& transaction) {
    constexpr std::pair<std::string_view, PlanKind> suffixes[] = {
        {" (planned)", PlanKind::custom},
        {" (generic)", PlanKind::generic},
        {" (replanned)", PlanKind::replanned},
    };
    for (const auto& [suffix, plan] : suffixes) {
        if (!transaction.name.ends_with(suffix)) continue;
        transaction.plan = plan;
        transaction.script = transaction.name.substr(0, transaction.name.size() - suffix.size());
    }
}

// `names` is "a, b" or, where they were many, "a and 3 more", which could be any of them.
void mark_upper_bounds(Workload& workload, const std::string& names) {
    for (Transaction& transaction : workload.transactions)
        transaction.upper_bound =
            names.ends_with(" more") ||
            (", " + names + ", ").find(", " + transaction.name + ", ") != std::string::npos;
}

// Statements from pg_stat_statements were named by their query ids, or by their lines.
bool came_from_statements(const Transaction& transaction) {
    const std::string& name = transaction.script.empty() ? transaction.name : transaction.script;
    return transaction.upper_bound || name.starts_with("line_") ||
           name.find_first_not_of("-_0123456789") == std::string::npos;
}

}

void convert_format_1(Workload& workload) {
    std::ranges::for_each(workload.transactions, find_plan_in_name);

    const std::string& description = workload.description;
    const auto says = [&](std::string_view mark) {
        return description.find(mark) != std::string::npos;
    };
    if (workload.coverage || (!says(captured_mark) && !says(imported_mark))) return;

    std::vector<Gap>& missing = workload.coverage.emplace().missing;
    if (says(imported_mark)) {
        missing.push_back({Gap::Kind::no_times, "times, waits and the locks still to be taken, "
                                                "which this import of pg_locks does not have"});
        return;
    }
    if (says(incomplete_mark))
        missing.push_back({Gap::Kind::only_planned,
                           "the locks, scans and time of writes that were only planned"});
    if (says(upper_bound_mark)) {
        mark_upper_bounds(workload, description.substr(description.find(upper_bound_mark) +
                                                       upper_bound_mark.size()));
        missing.push_back({Gap::Kind::upper_bound, "the real locks of statements that had no "
                                                   "parameters, whose counts are upper bounds"});
    }
    if (std::ranges::any_of(workload.transactions, came_from_statements))
        missing.push_back({Gap::Kind::unknown, "whatever was left out of pg_stat_statements, which "
                                               "a file of format 1 does not say; capture again"});
}

}
