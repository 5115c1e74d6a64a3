#include "pgcontend/server/explain.hpp"

#include "pgcontend/sql/token.hpp"

#include <nlohmann/json.hpp>

namespace pgcontend::server {
namespace {

std::vector<std::string> words_in(std::string_view text) {
    std::vector<std::string> words;
    for (const sql::Token& token : sql::scan(text, "the plan"))
        if (token.kind == sql::Token::Kind::word || token.kind == sql::Token::Kind::quoted_name)
            words.emplace_back(token.text);
    return words;
}

void note_conditions(const nlohmann::json& node, Plan& plan) {
    for (const auto& item : node.items()) {
        const std::string& key = item.key();
        if (!item.value().is_string() ||
            !(key.ends_with("Cond") || key.ends_with("Filter") || key == "Remote SQL"))
            continue;
        const auto& condition = item.value().get_ref<const std::string&>();
        if (condition.find('$') == std::string::npos) continue;
        plan.is_gated_by_parameter |= key == "One-Time Filter";
        for (std::string& word : words_in(condition))
            plan.words_beside_parameters.insert(std::move(word));
    }
}

// A bitmap index scan has the schema of the heap scan above it.
void visit(const nlohmann::json& node, const std::string& schema_above, Plan& plan) {
    const std::string schema = node.value("Schema", schema_above);
    for (const char* key : {"Relation Name", "Index Name"})
        if (node.contains(key)) plan.scanned.emplace(schema, node.value(key, ""));
    const std::string type = node.value("Node Type", "");
    plan.writes |= type == "ModifyTable" || type == "LockRows";
    plan.parallel |= node.value("Workers Planned", 0) > 0;
    note_conditions(node, plan);
    if (node.contains("Plans"))
        for (const auto& child : node["Plans"])
            visit(child, schema, plan);
}

}

bool Plan::could_prune(std::string_view partition_key) const {
    const auto key = words_in(partition_key);
    return is_gated_by_parameter || key.empty() ||
           std::ranges::any_of(key, [&](const std::string& word) {
               return words_beside_parameters.contains(word);
           });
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
