#include "target.hpp"

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        pgcontend::fuzz({reinterpret_cast<const char*>(data), size});
    } catch (const pgcontend::InputError&) {
        return 0;
    }
    return 0;
}
