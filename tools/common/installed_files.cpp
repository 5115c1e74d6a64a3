#include "common/installed_files.hpp"

#include "pgcontend/config/words.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <filesystem>
#include <system_error>

namespace pgcontend {

std::string with_installed_paths(std::string commands) {
    std::error_code error;
    const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
    if (error) return commands;
    const auto share =
        std::filesystem::canonical(program.parent_path() / PGCONTEND_SHARE_FROM_BIN, error);
    if (error) return commands;

    for (const char* folder : {"conf/", "data/"})
        boost::replace_all(commands, fmt::format(" {}", folder),
                           fmt::format(" {}/{}", shell_word(share.string()), folder));
    return commands;
}

}
