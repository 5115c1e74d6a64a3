#include "pgcontend/config/key_table.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

namespace pgcontend {
namespace {

// An indented paragraph for a terminal, which has no use for Markdown's backquotes.
std::string paragraph(std::string text) {
    std::erase(text, '`');
    return wrapped(text, 79, 6, 6);
}

}

std::string manual_as_text(const std::vector<KeyManual>& keys) {
    std::string text;
    std::string_view section;
    for (const KeyManual& key : keys) {
        if (key.section != section)
            text += fmt::format("{}{}:\n", text.empty() ? "" : "\n", key.section);
        section = key.section;
        text += fmt::format("  {} = {}\n", key.name, conf_literal(key.initial));
        text += paragraph(fmt::format("{} Takes {}.", key.help, key.accepted));
    }
    return text;
}

std::string manual_as_markdown(const std::vector<KeyManual>& keys) {
    std::string text;
    std::string_view section;
    for (const KeyManual& key : keys) {
        if (key.section != section)
            text +=
                fmt::format("{}## {}\n\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n",
                            text.empty() ? "" : "\n", key.section);
        section = key.section;
        text += fmt::format("| `{}` | `{}` | {} | {} |\n", key.name, conf_literal(key.initial),
                            key.accepted, key.help);
    }
    return text;
}

void refuse_unknown_key(const Assignment& assignment, const std::vector<KeyManual>& keys) {
    std::vector<std::string_view> names;
    for (const KeyManual& key : keys)
        names.push_back(key.name);
    refuse_unknown_key(assignment, names);
}

void refuse_unknown_key(const Assignment& assignment, const std::vector<std::string_view>& known) {
    throw InputError(
        fmt::format("{}: unknown key {}; {}", assignment.origin, in_quotes(assignment.key),
                    suggestion(assignment.key, known, "remove it, or put # before a title")));
}

}
