#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace pgcontend::server {

// A PostgreSQL server of our own, in a private folder, with a Unix socket and no other way in. It
// is never root's. It and its files go when this does, or when the process dies in any way.
class Instance {
public:
    // That of PG_CONFIG, or else one found through PATH, of `release` if there is one. `settings`
    // are NAME=VALUE. Throws an InputError if there is none.
    Instance(unsigned release, const std::vector<std::string>& settings);
    ~Instance() { stop(); }
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    const std::string& folder() const { return folder_; }
    unsigned release() const { return release_; }

    // The log is a pipe, so whoever waits for the server must also read it, or both would stand.
    int log_descriptor() const { return log_; }
    // False once the server has ended.
    bool read_log();
    std::optional<std::string> next_log_line();

private:
    void start(const std::string& programs, const std::vector<std::string>& settings);
    void await_readiness();
    void stop();

    unsigned release_ = 0;
    std::string folder_;
    pid_t keeper_ = -1;
    int leash_ = -1; // The keeper's standard input.
    int log_ = -1;
    std::string unfinished_line_;
    std::deque<std::string> lines_;
};

}
