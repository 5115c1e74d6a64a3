#include "commands.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"

#include <algorithm>
#include <array>

namespace pgcontend::report {
namespace {

struct Shorthand {
    std::string_view key;
    std::string_view option;
};

constexpr auto shorthands = std::to_array<Shorthand>({
    {"time", "-T"},
    {"transactions", "-t"},
    {"protocol", "-M"},
    {"rate", "-R"},
    {"seed", "--seed"},
});

}

Settings settings_in(const Field& result, const std::string& place) {
    static const std::vector<NamedValue> known = describe(Settings{});
    std::vector<Assignment> values;
    const Field settings = result["settings"];
    for (const NamedValue& setting : known)
        if (const Field value = settings[setting.key]; value.exists())
            values.push_back({setting.key, value.text(), place});
    const Field given = result["given_settings"];
    return from_description(values, given.exists() ? given.text() : "");
}

std::optional<std::uint32_t> clients_option(const Field& result, const Settings& settings) {
    if (!settings.is_given("clients") && result["clients"].count() != 1) return std::nullopt;
    return settings.clients;
}

Command::Command(std::string_view subcommand) : text_("pgcontend") {
    add(subcommand);
}

Command& Command::add(std::string_view word) {
    return add_unquoted(shell_word(word));
}

Command& Command::add(std::string_view option, std::string_view value) {
    return add_unquoted(std::string(option) + ' ' + shell_word(value));
}

Command& Command::add_operand(const std::string& path) {
    return add(path.starts_with('-') ? "./" + path : path);
}

Command& Command::add_settings(const Settings& settings) {
    for (const Assignment& setting : assignments_of(settings)) {
        if (setting.key == "clients") continue;
        const auto* const shorthand = std::ranges::find(shorthands, setting.key, &Shorthand::key);
        if (shorthand != shorthands.end())
            add(shorthand->option, setting.value);
        else
            add("--set", setting.key + '=' + setting.value);
    }
    return *this;
}

Command& Command::add_unquoted(std::string_view words) {
    constexpr std::size_t columns = 72;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    (text_ += column + words.size() > columns ? " \\\n    " : " ") += words;
    return *this;
}

std::vector<std::string> saved_and_drawn(std::vector<std::string> commands,
                                         const std::vector<std::string>& other_files) {
    for (std::string& command : commands)
        command += &command == &commands.front() ? " > results.json" : " >> results.json";
    Command report("report");
    if (!commands.empty()) report.add("results.json");
    for (const std::string& file : other_files)
        report.add_operand(file);
    commands.push_back(report.add("-o", "report.html").text());
    return commands;
}

}
