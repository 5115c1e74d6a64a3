#include "pgcontend/config/choices.hpp"

#include "settings_table.hpp"

#include <sstream>

namespace pgcontend {

std::vector<Choice> design_choices() {
    std::vector<Choice> choices;
    for (const KeyManual& key : settings_table().manual()) {
        if (key.section != "The lock manager" && key.section != "The buffer manager") continue;
        // The manual has "a, b or c" for words, and a range for anything else.
        if (key.accepted.find(" to ") != std::string::npos) continue;
        Choice& choice = choices.emplace_back(Choice{std::string(key.name), {}});
        std::istringstream accepted(key.accepted);
        for (std::string word; accepted >> word;)
            if (word != "or") choice.words.push_back(word.substr(0, word.find(',')));
    }
    return choices;
}

}
