#include "target.hpp"

#include "pgcontend/study/rehearse/migration.hpp"
#include "pgcontend/workload/workload_file.hpp"

#include <algorithm>

void pgcontend::fuzz(std::string_view input) {
    static const Workload workload = parse_workload(R"(format 1
        table pgbench_accounts
        table customers
        partitioned_table orders
        table orders_{1..3} parent=orders
        index orders_{1..3}_key parent=orders_{1..3}
        transaction nothing
        group web
        run nothing)",
                                                    "workload");
    const auto migration =
        rehearse::parse_migration(split_lines(input, "input"), "input", workload);
    for (const auto* scripts : {&migration.transactions, &migration.blockers})
        for (const rehearse::Script& script : *scripts) {
            must_hold("a script has a statement", [&] { return !script.statements.empty(); });
            for (const rehearse::Statement& statement : script.statements)
                must_hold("a statement locks some of the workload's relations", [&] {
                    return !statement.relations.empty() &&
                           std::ranges::max(statement.relations) < workload.relations.size();
                });
        }
}
