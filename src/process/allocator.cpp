#include "pgcontend/process/allocator.hpp"

#include <fmt/core.h>

#include <dlfcn.h>

namespace pgcontend {

std::optional<std::string> missing_library(const Settings& settings) {
    const std::optional<Preload>& preload = chosen_design<AllocatorDesign>(settings).preload;
    if (!preload || dlsym(RTLD_DEFAULT, preload->symbol) != nullptr) return std::nullopt;
    return preload->library->of(settings);
}

void refuse_missing_library(const Settings& settings) {
    const Preload& preload = *chosen_design<AllocatorDesign>(settings).preload;
    settings.refuse("allocator",
                    fmt::format("{} could not be preloaded from \"{}\"; install it (Debian: {}), "
                                "set {} to its path, or choose another allocator",
                                settings.allocator, preload.library->of(settings), preload.package,
                                preload.library->key));
}

}
