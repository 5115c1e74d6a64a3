#include "common/command_line.hpp"

#include "common/installed_files.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/server_parameters.hpp"
#include "pgcontend/config/values.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <fmt/format.h>

#include <map>
#include <sstream>

namespace pgcontend {

namespace po = boost::program_options;

struct CommandLine::Parts {
    static constexpr unsigned help_width = 100;

    Help help;
    po::options_description options{"Options", help_width};
    std::map<std::string, std::string> setting_keys; // By long name.
    std::vector<po::option> given;
    std::vector<std::string> operands;

    [[noreturn]] void refuse(std::string_view problem) const {
        throw InputError(fmt::format("{}; see \"{} --help\"", problem, help.command));
    }

    std::string suggestion_for(std::string_view unknown) const {
        std::vector<std::string_view> names;
        for (const auto& option : options.options())
            names.emplace_back(option->long_name());
        unknown = unknown.substr(0, unknown.find('='));
        unknown.remove_prefix(std::min(unknown.find_first_not_of('-'), unknown.size()));
        const auto name = nearest(unknown, names);
        return name ? fmt::format(" (did you mean --{}?)", *name) : "";
    }

    std::string usage() const {
        std::ostringstream table;
        table << options;
        return fmt::format("{}\n\nUsage: {} [OPTION]...{}\n\n{}\nExamples:\n{}", help.purpose,
                           help.command, help.operand.empty() ? "" : " [" + help.operand + "]",
                           table.str(), with_installed_paths(help.examples));
    }
};

CommandLine::CommandLine(Help help) : parts_(std::make_unique<Parts>()) {
    parts_->help = std::move(help);
}

CommandLine::~CommandLine() = default;

void CommandLine::add_flag(const char* name, const char* meaning) {
    parts_->options.add_options()(name, meaning);
}

void CommandLine::add_value(const char* name, const char* placeholder, const char* meaning) {
    parts_->options.add_options()(name, po::value<std::string>()->value_name(placeholder), meaning);
}

void CommandLine::add_settings() {
    add_value("set", "KEY=VALUE",
              parts_->help.operand == "CONF"
                  ? "a setting, which wins over CONF; see \"pgcontend settings\""
                  : "a setting; see \"pgcontend settings\"");
}

void CommandLine::add_switch(const char* name, const char* key, const char* meaning) {
    add_flag(name, meaning);
    parts_->setting_keys[name] = key;
}

void CommandLine::add_setting(const char* name, const char* placeholder, const char* key,
                              const char* meaning) {
    add_value(name, placeholder, meaning);
    parts_->setting_keys[parts_->options.options().back()->long_name()] = key;
}

bool CommandLine::parse(const Arguments& arguments) {
    add_flag("help,h", "show this help");
    add_flag("version,V", "show the version");
    try {
        // An abbreviation in a script would break as soon as another option shared its prefix.
        const int style =
            po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
        parts_->given =
            po::command_line_parser(arguments).options(parts_->options).style(style).run().options;
    } catch (const po::unknown_option& error) {
        parts_->refuse(error.what() + parts_->suggestion_for(error.get_option_name()));
    } catch (const po::error& error) {
        parts_->refuse(error.what());
    }

    if (has("help") || has("version")) {
        print(has("help") ? parts_->usage() : version_line);
        return false;
    }
    for (const po::option& option : parts_->given) {
        if (!option.string_key.empty()) continue;
        const std::string& expected = parts_->help.operand;
        if (expected.empty() || (operand() && !expected.ends_with("...")))
            parts_->refuse(fmt::format("unexpected argument {}", in_quotes(option.value.at(0))));
        parts_->operands.push_back(option.value.at(0));
    }
    return true;
}

std::optional<std::string> CommandLine::value(std::string_view name) const {
    std::optional<std::string> last;
    for (const po::option& option : parts_->given)
        if (option.string_key == name) last = option.value.empty() ? "" : option.value.front();
    return last;
}

std::vector<std::string> CommandLine::values(std::string_view name) const {
    std::vector<std::string> all;
    for (const po::option& option : parts_->given)
        if (option.string_key == name) all.push_back(option.value.at(0));
    return all;
}

std::optional<std::int64_t> CommandLine::integer(std::string_view name, std::int64_t min,
                                                 std::int64_t max) const {
    return value(name, [=](std::string_view text) { return parse_integer(text, min, max); });
}

std::optional<Duration> CommandLine::interval(std::string_view name) const {
    return value(name, [](std::string_view text) {
        const Duration time = parse_duration(text, std::chrono::seconds(1));
        if (time < std::chrono::milliseconds(10) || time > std::chrono::hours(24))
            throw InputError("the interval must be from 10ms to 1d");
        return time;
    });
}

std::optional<std::string> CommandLine::operand() const {
    if (operands().empty()) return std::nullopt;
    return operands().front();
}

const std::vector<std::string>& CommandLine::operands() const {
    return parts_->operands;
}

std::vector<Assignment> CommandLine::assignments() const {
    std::vector<Assignment> all;
    if (const auto conf = operand(); conf && parts_->help.operand == "CONF")
        all = read_conf(*conf, warn);
    for (const po::option& option : parts_->given) {
        if (option.string_key == "set")
            all.push_back(parse_assignment(option.value.at(0)));
        else if (const auto key = parts_->setting_keys.find(option.string_key);
                 key != parts_->setting_keys.end())
            all.push_back({key->second, option.value.empty() ? "on" : option.value.front(),
                           "--" + option.string_key});
    }
    if (const auto removed = remove_unsimulated(all)) warn(*removed);
    return all;
}

}
