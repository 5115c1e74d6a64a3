#include "target.hpp"

#include "pgcontend/study/rehearse/migration.hpp"
#include "pgcontend/workload/workload_file.hpp"

#include <algorithm>
#include <span>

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
        rehearse::parse_migration(split_lines(input, "input"), "input", workload, 18);
    for (const Transaction& script : std::span(migration.workload.transactions).subspan(1))
        must_hold("a script locks some of the workload's relations, and no others", [&] {
            return is_one_of<step::Lock>(script.steps.at(0)) &&
                   std::ranges::all_of(script.steps, [&](const Step& step) {
                       const RelationChoice* const relation = relation_in(step);
                       return relation == nullptr || relation->first < workload.relations.size();
                   });
        });
}
