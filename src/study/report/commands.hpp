// The commands that repeat a result, as a shell would read them.
#pragma once

#include "parts.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend::report {

// A result's `settings`, in which only those count as given that a command would have to give.
Settings settings_in(const Field& result, const std::string& place);

// What -c was, if it must be given. It is not when a workload file, or advise, chose the clients.
std::optional<std::uint32_t> clients_option(const Field& result, const Settings& settings);

inline constexpr std::string_view no_command =
    "These results do not record their settings, so the command that made them is not known.";

class Command {
public:
    explicit Command(std::string_view subcommand);

    Command& add(std::string_view word);
    Command& add(std::string_view option, std::string_view value);
    Command& add_operand(const std::string& path);
    // Those that were given, but for `clients`.
    Command& add_settings(const Settings& settings);
    // Words that the shell is to expand.
    Command& add_unquoted(std::string_view words);

    const std::string& text() const { return text_; }

private:
    std::string text_;
};

// `commands`, which print JSON, and then the one that draws it with `other_files`.
std::vector<std::string> saved_and_drawn(std::vector<std::string> commands,
                                         const std::vector<std::string>& other_files = {});

}
