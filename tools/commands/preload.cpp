#include "preload.hpp"

#include "pgcontend/process/allocator.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <sys/mman.h>
#include <unistd.h>

namespace pgcontend {
namespace {

// A settings file may be a pipe, which cannot be read twice. So its assignments are handed on in a
// memory file, whose path is in this variable.
constexpr const char* handed_on = "PGCONTEND_ASSIGNMENTS";

std::string write_assignments(const std::vector<Assignment>& assignments) {
    std::string path = "/proc/self/fd/" + std::to_string(memfd_create("assignments", 0));
    std::ofstream file(path);
    for (const Assignment& each : assignments)
        file << each.key << '\0' << each.value << '\0' << each.origin << '\0';
    if (!file.flush())
        throw std::system_error(errno, std::generic_category(), "could not hand on the settings");
    return path;
}

std::vector<Assignment> read_assignments(const char* path) {
    std::vector<Assignment> assignments;
    std::ifstream file(path);
    if (!file)
        throw std::runtime_error(std::string("could not read the settings; unset ") + handed_on);
    for (Assignment each; std::getline(file, each.key, '\0') &&
                          std::getline(file, each.value, '\0') &&
                          std::getline(file, each.origin, '\0');)
        assignments.push_back(each);
    return assignments;
}

[[noreturn]] void restart_with(std::string library, const std::vector<Assignment>& assignments) {
    std::vector<std::string> words;
    std::ifstream command("/proc/self/cmdline");
    for (std::string word; std::getline(command, word, '\0');)
        words.push_back(word);
    command.close();
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    if (const char* others = std::getenv("LD_PRELOAD")) library = library + ':' + others;
    setenv("LD_PRELOAD", library.c_str(), 1);
    setenv(handed_on, write_assignments(assignments).c_str(), 1);
    // Executing the link itself would rename the process to "exe".
    execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments.data());
    throw std::system_error(errno, std::generic_category(), "could not restart with " + library);
}

}

std::vector<Settings> settings_of_native_runs(const CommandLine& line) {
    if (const char* path = std::getenv(handed_on))
        return settings_of_runs(line, read_assignments(path));

    const std::vector<Assignment> assignments = assignments_of_runs(line);
    std::vector<Settings> runs = settings_of_runs(line, assignments);
    if (const auto library = missing_library(runs.front())) restart_with(*library, assignments);
    return runs;
}

}
