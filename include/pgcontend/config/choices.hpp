#pragma once

#include <string>
#include <vector>

namespace pgcontend {

// A setting that takes one of a few words.
struct Choice {
    std::string key;
    std::vector<std::string> words;
};

// Those of the lock manager and the buffer manager, in the manual's order.
std::vector<Choice> design_choices();

}
