// A comment records the values as captured. So the next capture can tell an edit, which it keeps,
// from a value that the server has changed since.
#include "conf.hpp"

#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace pgcontend::capture {
namespace {

constexpr std::string_view record_mark = "# As captured, to tell your edits by:";

bool is_record(const Line& line) {
    return line.text.starts_with(record_mark);
}

// A line that does not parse is the user's to mend, so it stays as it is.
Assignment assignment_in(const Line& line) {
    try {
        return parse_conf_line(line.text, "").value_or(Assignment{});
    } catch (const InputError&) {
        return {};
    }
}

Variables recorded_in(const std::vector<Line>& lines) {
    Variables values;
    const auto record = std::ranges::find_if(lines, is_record);
    if (record == lines.end()) return values;
    for (const auto part : std::views::split(record->text, ' ')) {
        const std::string word(part.begin(), part.end());
        if (const auto colon = word.find(':'); colon != word.npos && colon + 1 < word.size())
            values[word.substr(0, colon)] = word.substr(colon + 1);
    }
    return values;
}

std::string record_of(const Variables& values) {
    std::string record(record_mark);
    for (const auto& [key, value] : values)
        record += fmt::format(" {}:{}", key, value);
    return record + '\n';
}

std::string line_for(const std::string& key, const std::string& value) {
    return fmt::format("{} = {}", key, conf_literal(value));
}

std::string comment_on(const Line& line) {
    const auto hash = line.text.find('#');
    return hash == std::string::npos ? "" : ' ' + line.text.substr(hash);
}

}

bool is_captured_conf(const std::vector<Line>& lines, const std::string& workload_name) {
    return std::ranges::any_of(lines, [&](const Line& line) {
        const Assignment given = assignment_in(line);
        return is_record(line) || (given.key == "workload_file" && given.value == workload_name);
    });
}

Conf updated_conf(const std::vector<Line>& old, const std::string& workload_name,
                  const Variables& captured) {
    const Variables recorded = recorded_in(old);
    Variables wanted = captured;
    wanted["workload_file"] = workload_name;

    std::string kept;
    Variables in_force; // The last line for a key wins.
    for (const Line& line : old) {
        Assignment given = assignment_in(line);
        if (is_record(line) || given.key == "format") continue;
        std::string text = line.text;
        const auto before = recorded.find(given.key);
        if (before != recorded.end() && before->second == given.value &&
            !in_force.contains(given.key)) {
            if (!captured.contains(given.key)) continue;
            given.value = captured.at(given.key);
            if (given.value != before->second)
                text = line_for(given.key, given.value) + comment_on(line);
        }
        in_force[given.key] = given.value;
        kept += text + '\n';
    }

    // New lines go first, so that the user's own, and the files that they include, still win.
    Conf conf{fmt::format("format = {}\n{}", conf_format, record_of(captured)), {}};
    for (const auto& [key, value] : wanted) {
        const auto own = in_force.find(key);
        if (own == in_force.end() && !recorded.contains(key))
            conf.text += line_for(key, value) + '\n';
        else if (own == in_force.end())
            conf.notices.push_back(
                fmt::format("{} stays left out, though {} was captured", key, in_quotes(value)));
        else if (own->second != value)
            conf.notices.push_back(fmt::format("{} stays {}, though {} was captured", key,
                                               in_quotes(own->second), in_quotes(value)));
    }
    conf.text += kept;
    return conf;
}

}
