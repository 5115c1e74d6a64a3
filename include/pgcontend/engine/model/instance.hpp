// The clouds' names for their machines. Each cloud builds a name from the processor's maker, its
// generation and the size, so no list of them is kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pgcontend {

struct Instance {
    std::string family; // The built-in machine with that maker's processors.
    std::uint32_t vcpus = 0;
    std::uint32_t threads_per_core = 2;
    std::uint32_t sockets = 1;
    // The name is one of a database service, which allows no ALTER SYSTEM and no shell.
    bool is_managed = false;
};

// `machine` is as --machine takes it, with any changes after a colon. Nothing if it follows no
// cloud's rule. Throws InputError if it does, but does not give the size.
std::optional<Instance> find_instance(std::string_view machine);

inline bool is_managed_instance(std::string_view machine) {
    return find_instance(machine).value_or(Instance{}).is_managed;
}

}
