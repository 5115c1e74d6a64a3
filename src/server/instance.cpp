#include "instance.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pgcontend::server {
namespace {

// The keeper is a process apart, in a session of its own, so that it outlives any signal that ends
// us. Our death closes its input just as our destructor does. It repeats SIGQUIT because a server
// that is still starting ignores it.
constexpr const char* keeper_script = R"(
trap '' HUP INT TERM PIPE
folder=$1 programs=$2
shift 2
{
    "$programs/initdb" -D "$folder/data" --no-sync --auth=trust --username=postgres --locale=C \
        --encoding=UTF8 >/dev/null && exec "$programs/postgres" -D "$folder/data" -k "$folder" "$@"
} </dev/null &
exec >/dev/null 2>&1
read -r _
while kill -QUIT $!; do sleep 0.02; done
rm -rf "$folder"
)";

struct Installation {
    std::string programs;
    unsigned release = 0;
};

std::string first_line_from(const std::string& program, std::string_view option) {
    if (program.find('/') != program.npos && access(program.c_str(), X_OK) != 0) return {};
    const std::string command = fmt::format("{} {} 2>/dev/null", shell_word(program), option);
    FILE* const output = popen(command.c_str(), "r");
    if (output == nullptr) return {};
    std::array<char, 4096> line{};
    const bool has_line = std::fgets(line.data(), line.size(), output) != nullptr;
    pclose(output);
    return has_line ? std::string(trimmed(line.data())) : "";
}

std::optional<Installation> installation_in(const std::string& programs) {
    if (programs.empty() || access((programs + "/initdb").c_str(), X_OK) != 0) return std::nullopt;
    const std::string version = first_line_from(programs + "/postgres", "--version");
    const std::size_t digit = version.find_first_of("0123456789");
    const unsigned long release = digit == version.npos ? 0 : std::stoul(version.substr(digit));
    if (release < 15) return std::nullopt;
    return Installation{std::filesystem::absolute(programs), static_cast<unsigned>(release)};
}

Installation find_installation(unsigned release) {
    if (const char* const named = std::getenv("PG_CONFIG"); named != nullptr && *named != '\0') {
        if (const auto found = installation_in(first_line_from(named, "--bindir"))) return *found;
        throw InputError(fmt::format("PG_CONFIG is {}, which leads to no initdb and postgres of "
                                     "release 15 or later; name the pg_config of a whole server",
                                     in_quotes(named)));
    }
    std::vector<std::string> folders;
    std::istringstream path(std::getenv("PATH") != nullptr ? std::getenv("PATH") : "");
    for (std::string folder; std::getline(path, folder, ':');) {
        if (!folder.starts_with('/')) continue;
        const std::string programs = first_line_from(folder + "/pg_config", "--bindir");
        folders.insert(folders.end(), {folder, programs});
        // Debian keeps its releases side by side, with one pg_config for the newest.
        if (!programs.empty()) folders.push_back(fmt::format("{}/../../{}/bin", programs, release));
    }
    std::optional<Installation> first;
    for (const std::string& folder : folders) {
        const auto found = installation_in(folder);
        if (found && found->release == release) return *found;
        if (!first) first = found;
    }
    if (first) return *first;
    throw InputError(fmt::format("rehearsing SQL needs PostgreSQL's server, 15 or later, and PATH "
                                 "leads to none; install postgresql-{}, or set PG_CONFIG",
                                 release));
}

[[noreturn]] void fail_to(const std::string& deed) {
    throw std::system_error(errno, std::generic_category(), "could not " + deed);
}

// A disk can take longer to remove the files of many partitions than the rehearsal does to run.
std::string default_base() {
    constexpr std::uintmax_t ample_bytes = std::uintmax_t{4} << 30;
    std::error_code error;
    const std::uintmax_t room = std::filesystem::space("/dev/shm", error).available;
    return !error && room >= ample_bytes && access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
}

// A socket's path must be short, and `nobody` must be able to reach the folder and remove it.
std::string make_private_folder() {
    const char* const given = std::getenv("TMPDIR");
    std::string base = given != nullptr ? given : "";
    const auto is_open_to_all = [](std::filesystem::path folder) {
        using std::filesystem::perms;
        if ((status(folder).permissions() & perms::others_write) == perms::none) return false;
        for (; folder.has_relative_path(); folder = folder.parent_path())
            if ((status(folder).permissions() & perms::others_exec) == perms::none) return false;
        return true;
    };
    if (!base.starts_with('/') || base.size() > 60 || shell_word(base) != base ||
        base.find(',') != base.npos || (geteuid() == 0 && !is_open_to_all(base)))
        base = default_base();
    std::string folder = base + "/pgcontend-rehearsal.XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) fail_to("make a folder in " + base);
    return folder;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

}

Instance::Instance(unsigned release, const std::vector<std::string>& settings) {
    const Installation installation = find_installation(release);
    release_ = installation.release;
    folder_ = make_private_folder();
    try {
        start(installation.programs, settings);
        await_readiness();
    } catch (...) {
        stop();
        throw;
    }
}

void Instance::start(const std::string& programs, const std::vector<std::string>& settings) {
    std::vector<std::string> arguments{"sh", "-c", keeper_script, "sh", folder_, programs};
    arguments.insert(arguments.end(), {"-h", "", "-p", "5432", "--lc_messages=C"});
    for (const std::string& setting : settings)
        arguments.push_back("--" + setting);
    // The migration's SQL can read the server's environment, so none of ours goes there.
    std::vector<std::string> environment{"PATH=/usr/bin:/bin", "LC_ALL=C"};
    if (const char* const libraries = std::getenv("LD_LIBRARY_PATH"))
        environment.push_back(std::string("LD_LIBRARY_PATH=") + libraries);
    const std::vector<char*> argv = pointers_to(arguments);
    const std::vector<char*> envp = pointers_to(environment);

    const bool is_root = geteuid() == 0;
    const passwd* const nobody = is_root ? getpwnam("nobody") : nullptr;
    const uid_t user = nobody != nullptr ? nobody->pw_uid : 65534;
    const gid_t group = nobody != nullptr ? nobody->pw_gid : 65534;
    if (is_root && chown(folder_.c_str(), user, group) != 0) fail_to("give away " + folder_);

    std::array<int, 2> leash{}, log{};
    if (pipe2(leash.data(), O_CLOEXEC) != 0 || pipe2(log.data(), O_CLOEXEC) != 0)
        fail_to("make a pipe");
    keeper_ = fork();
    if (keeper_ == 0) {
        dup2(leash[0], STDIN_FILENO);
        dup2(log[1], STDOUT_FILENO);
        dup2(log[1], STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        setsid();
        if ((!is_root || (setgroups(0, nullptr) == 0 && setgid(group) == 0 && setuid(user) == 0)) &&
            chdir(folder_.c_str()) == 0)
            execve("/bin/sh", argv.data(), envp.data());
        std::perror("could not run /bin/sh unprivileged");
        _exit(1);
    }
    close(leash[0]);
    close(log[1]);
    leash_ = leash[1];
    log_ = log[0];
    if (keeper_ < 0) fail_to("start a process");
    fcntl(log_, F_SETFL, O_NONBLOCK);
}

void Instance::await_readiness() {
    constexpr int patience_ms = 120'000;
    std::string said;
    for (bool is_alive = true; is_alive;) {
        pollfd log{log_, POLLIN, 0};
        is_alive = poll(&log, 1, patience_ms) != 0 && read_log();
        while (const auto line = next_log_line()) {
            if (line->ends_with("database system is ready to accept connections")) return;
            said += '\n' + *line;
        }
    }
    throw std::runtime_error(fmt::format("the private PostgreSQL server{} did not start:{}",
                                         geteuid() == 0 ? ", which runs as nobody," : "", said));
}

void Instance::stop() {
    close(leash_);
    close(log_);
    while (keeper_ > 0 && waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
    }
    rmdir(folder_.c_str()); // In case there never was a keeper.
}

bool Instance::read_log() {
    std::array<char, 4096> bytes{};
    ssize_t count = 0;
    while ((count = read(log_, bytes.data(), bytes.size())) > 0)
        for (const char c : std::string_view(bytes.data(), static_cast<std::size_t>(count))) {
            if (c == '\n')
                lines_.push_back(std::exchange(unfinished_line_, {}));
            else
                unfinished_line_ += c;
        }
    return count != 0;
}

std::optional<std::string> Instance::next_log_line() {
    if (lines_.empty()) return std::nullopt;
    std::string line = std::move(lines_.front());
    lines_.pop_front();
    return line;
}

}
