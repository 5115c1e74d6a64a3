#pragma once

#include <stdexcept>

namespace pgcontend {

// Bad usage or input. The message names the place, the cause and the remedy; tools exit with 2.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}
