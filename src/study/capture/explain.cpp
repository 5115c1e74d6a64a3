#include "explain.hpp"

#include <nlohmann/json.hpp>

namespace pgcontend::capture {
namespace {

// A bitmap index scan has the schema of the heap scan above it.
void visit(const nlohmann::json& node, const std::string& schema_above, Plan& plan) {
    const std::string schema = node.value("Schema", schema_above);
    for (const char* key : {"Relation Name", "Index Name"})
        if (node.contains(key)) plan.scanned.emplace(schema, node.value(key, ""));
    if (node.contains("Plans"))
        for (const auto& child : node["Plans"])
            visit(child, schema, plan);
}

}

Plan parse_plan(const std::string& json) {
    Plan plan;
    // Rules can make several queries of one statement.
    for (const auto& query : nlohmann::json::parse(json)) {
        if (!query.contains("Plan")) continue;
        plan.times.planning += from_seconds(query.value("Planning Time", 0.0) / 1000);
        plan.times.execution += from_seconds(query.value("Execution Time", 0.0) / 1000);
        visit(query["Plan"], "", plan);
    }
    return plan;
}

}
