#include "pgcontend/config/choices.hpp"

#include "settings_table.hpp"

namespace pgcontend {

std::vector<Choice> design_choices() {
    std::vector<Choice> choices;
    for (const KeyManual& key : settings_table().manual()) {
        if (key.section != "The lock manager" && key.section != "The buffer manager") continue;
        if (!key.words.empty())
            choices.push_back({std::string(key.name), {key.words.begin(), key.words.end()}});
    }
    return choices;
}

}
