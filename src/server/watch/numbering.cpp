#include "numbering.hpp"

#include "pgcontend/config/values.hpp"

#include <algorithm>

namespace pgcontend::server {
namespace {

template <class Map>
std::uint32_t number_from_1(Map& numbers, const typename Map::key_type& value) {
    return numbers.try_emplace(value, static_cast<std::uint32_t>(numbers.size() + 1)).first->second;
}

}

Numbering::Numbering(observe::Recording& recording, bool keeps_text)
    : recording_(recording), keeps_text_(keeps_text) {
    recording.statements = {{.outline = sql::glance_at("").outline}};
    recording.statements[0].outline.verb = "(unknown)";
}

std::uint32_t Numbering::wait(const std::string& name) {
    std::vector<std::string>& waits = recording_.waits;
    const auto place = static_cast<std::uint32_t>(std::ranges::find(waits, name) - waits.begin());
    if (place == waits.size()) waits.push_back(name);
    return place;
}

// A statement has no query id until it has been parsed, so its text decides first. The id joins
// texts that were cut short at different places.
Numbering::Execution Numbering::execution(const std::string& text, std::int64_t query_id) {
    if (text.empty()) return {};
    sql::Glance glance = sql::glance_at(text);
    std::vector<observe::Statement>& statements = recording_.statements;

    const auto known = by_fingerprint_.find(glance.fingerprint);
    std::optional<std::uint32_t> number =
        known != by_fingerprint_.end() ? known->second : statement_with(query_id);
    if (!number && statements.size() >= observe::Recording::most_statements) return {};
    if (!number) {
        number = static_cast<std::uint32_t>(statements.size());
        // A character that does not fit is dropped whole.
        constexpr std::size_t longest_character = 4;
        const bool is_whole = text.size() + longest_character <
                              parse_bytes(recording_.setting("track_activity_query_size"));
        examples_.push_back(
            is_whole && glance.is_one_statement && !glance.outline.has_parameters ? text : "");
        statements.push_back({std::move(glance.outline), 0, keeps_text_ ? text : ""});
    }
    by_fingerprint_.emplace(glance.fingerprint, *number);
    if (query_id != 0) by_query_id_.emplace(query_id, *number);
    if (statements[*number].query_id == 0) statements[*number].query_id = query_id;

    const bool locks_rows = statements[*number].outline.rows != sql::Outline::Rows::none;
    return {*number, locks_rows && glance.key ? number_from_1(keys_, *glance.key) : 0};
}

std::optional<std::uint32_t> Numbering::statement_with(std::int64_t query_id) const {
    const auto found = by_query_id_.find(query_id);
    return found != by_query_id_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint32_t Numbering::advisory_key(std::uint64_t key) {
    return number_from_1(advisory_keys_, key);
}

std::optional<std::uint32_t> Numbering::lock_set(observe::LockSet locks) {
    std::ranges::sort(locks);
    if (const auto found = lock_sets_.find(locks); found != lock_sets_.end()) return found->second;
    if (holds_ + locks.size() > observe::Recording::most_holds) return std::nullopt;
    holds_ += locks.size();
    const auto number = static_cast<std::uint32_t>(lock_sets_.size());
    recording_.lock_sets.push_back(locks);
    lock_sets_.emplace(std::move(locks), number);
    return number;
}

}
