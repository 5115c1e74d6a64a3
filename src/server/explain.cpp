#include "pgcontend/server/explain.hpp"

#include "pgcontend/sql/token.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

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

// The value of the constant that `tokens` begin with, if nothing but a cast follows it.
std::optional<std::string> constant_at(std::span<const sql::Token> tokens) {
    if (tokens.empty() || (tokens.size() > 1 && !tokens[1].is_among({")", "::"})))
        return std::nullopt;
    const std::string_view text = tokens[0].text;
    if (tokens[0].kind == sql::Token::Kind::number) return std::string(text);
    if (tokens[0].kind != sql::Token::Kind::string || !text.starts_with('\'')) return std::nullopt;
    return std::string(text.substr(1, text.size() - 2));
}

// From conditions such as (t.id = 1) and ((t.name)::text = 'a'::text).
void note_equalities(const std::string& condition, PlannedRows& rows) {
    const std::vector<sql::Token> tokens = sql::scan(condition, "the plan");
    const auto count = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::count_if(tokens,
                                     [&](const sql::Token& each) { return each.is_among(words); });
    };
    if (tokens.empty()) return;
    // The planner can only guess how many rows lie beyond a parameter.
    if (condition.find('$') != std::string::npos &&
        condition.find_first_of("<>~") != std::string::npos)
        rows.estimate = 1;
    auto unexplained = count({"and"}) + 1;
    const bool is_conjunction = count({"or", "not", "case"}) == 0;
    for (std::size_t at = 2; is_conjunction && at < tokens.size(); ++at) {
        if (!tokens[at].is("=")) continue;
        const std::size_t column = at >= 5 && tokens[at - 2].is("::") ? at - 4 : at - 1;
        if (column < 3 || !tokens[column - 1].is(".") || !tokens[column - 3].is("(")) continue;
        if (const auto value = constant_at(std::span(tokens).subspan(at + 1))) {
            rows.equalities[std::string(tokens[column].text)] = *value;
            --unexplained;
        }
    }
    rows.has_other_conditions |= unexplained > 0;
}

// Adds the scans under `node` that have one of these aliases, or all of them if there is none.
// `above` is what the nodes above have shown of their rows.
void note_scans(const nlohmann::json& node, const PlannedRows& above,
                const std::set<std::string>& aliases, Plan& plan) {
    for (const auto& child : node.value("Plans", nlohmann::json::array())) {
        if (sql::is_among(child.value("Parent Relationship", ""), {"InitPlan", "SubPlan"}))
            continue;
        PlannedRows rows = above;
        rows.estimate = std::min(above.estimate, child.value("Plan Rows", 1.0));
        rows.has_other_conditions |= child.contains("Join Type");
        note_scans(child, rows, aliases, plan);
        if (!child.contains("Relation Name") ||
            !(aliases.empty() || aliases.contains(child.value("Alias", ""))))
            continue;
        rows.schema = child.value("Schema", "");
        rows.table = child.value("Relation Name", "");
        for (const char* key : {"Index Cond", "Recheck Cond", "TID Cond", "Filter"})
            note_equalities(child.value(key, ""), rows);
        plan.rows.push_back(std::move(rows));
    }
}

PlannedRows at_most(double rows, step::Row::Action action) {
    return {.schema = {}, .table = {}, .action = action, .estimate = rows};
}

void note_modified_rows(const nlohmann::json& node, Plan& plan) {
    using enum step::Row::Action;
    const std::string operation = node.value("Operation", "");
    if (operation != "Insert") {
        std::set aliases{node.value("Alias", "")};
        for (const auto& partition : node.value("Target Tables", nlohmann::json::array()))
            aliases.insert(partition.value("Alias", ""));
        return note_scans(node, at_most(HUGE_VAL, operation == "Delete" ? remove : update), aliases,
                          plan);
    }
    PlannedRows rows{node.value("Schema", ""), node.value("Relation Name", ""),
                     node.value("Conflict Resolution", "") == "UPDATE" ? upsert : insert};
    for (const auto& child : node.value("Plans", nlohmann::json::array()))
        if (child.value("Node Type", "") == "Result" &&
            child.value("Parent Relationship", "") == "Outer")
            for (const std::string& output : child.value("Output", std::vector<std::string>{}))
                rows.inserted.push_back(constant_at(sql::scan(output, "the plan")));
    plan.rows.push_back(std::move(rows));
}

// A bitmap index scan has the schema of the heap scan above it.
void visit(const nlohmann::json& node, const std::string& schema_above, Plan& plan,
           double limit = HUGE_VAL) {
    const std::string schema = node.value("Schema", schema_above);
    for (const char* key : {"Relation Name", "Index Name"})
        if (node.contains(key)) plan.scanned.emplace(schema, node.value(key, ""));
    const std::string type = node.value("Node Type", "");
    plan.writes |= type == "ModifyTable" || type == "LockRows";
    if (type == "ModifyTable") note_modified_rows(node, plan);
    if (type == "LockRows") note_scans(node, at_most(limit, step::Row::Action::lock), {}, plan);
    plan.parallel |= node.value("Workers Planned", 0) > 0;
    note_conditions(node, plan);
    if (node.contains("Plans"))
        for (const auto& child : node["Plans"])
            visit(child, schema, plan, type == "Limit" ? node.value("Plan Rows", 1.0) : HUGE_VAL);
}

// PostgreSQL prints the counts of a MERGE into a partitioned table inside the array of its target
// tables, which is not JSON. Within a string, these quotes would be escaped.
std::string without_merge_counts(std::string json) {
    for (std::size_t at = 0; (at = json.find(R"("Tuples Inserted":)", at)) != std::string::npos;) {
        const std::size_t last = json.find(R"("Tuples Skipped":)", at);
        // An INSERT with ON CONFLICT has the first count too, and no braces lie among a MERGE's.
        if (last >= json.find_first_of("{}", at)) {
            ++at;
            continue;
        }
        at = json.find_last_not_of(", \n", at - 1) + 1;
        json.erase(at, json.find('\n', last) - at);
    }
    return json;
}

}

std::optional<std::string> PlannedRows::value_of(const std::string& column,
                                                 std::size_t number) const {
    if (number > 0 && number <= inserted.size()) return inserted[number - 1];
    const auto found = equalities.find(column);
    if (found == equalities.end()) return std::nullopt;
    return found->second;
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
    for (const auto& query : nlohmann::json::parse(without_merge_counts(json))) {
        if (!query.contains("Plan")) continue;
        plan.times.planning += from_seconds(query.value("Planning Time", 0.0) / 1000);
        plan.times.execution += from_seconds(query.value("Execution Time", 0.0) / 1000);
        visit(query["Plan"], "", plan);
    }
    return plan;
}

}
