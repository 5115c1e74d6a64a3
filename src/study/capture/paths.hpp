// The ways through a script's \if commands.
#pragma once

#include "pgcontend/server/probe.hpp"
#include "script.hpp"
#include <stdexcept>

namespace pgcontend::capture {

// Makes runs that all go one way.
class PathRunner {
public:
    // A run that began as one of `starts` went along `path`.
    PathRunner(sql::Path path, std::vector<sql::Client> starts)
        : branches_(true), path_(std::move(path)), starts_(std::move(starts)) {}
    // For a script that has only one way, where each run goes on from the last.
    explicit PathRunner(std::vector<sql::Client> clients) : starts_(std::move(clients)) {}

    struct Lost : std::runtime_error {
        Lost() : runtime_error("the server's answers no longer lead this way") {}
    };
    server::Execution run(server::Probe& probe, server::Pass pass, server::Planning planning);

    // For those who make the runs themselves. Either each goes on from the last, or they begin as
    // the clients that next_start() gives, and repeat themselves once all have had a turn.
    bool goes_on() const { return !branches_ && starts_.size() == 1; }
    const sql::Client& next_start() { return starts_[runs_++ % starts_.size()]; }
    std::size_t starts() const { return starts_.size(); }
    bool is_taken_by(const sql::Client& client) const {
        return !branches_ || client.path() == path_;
    }

    // Gives each \sleep in `samples` its mean and its spread, with the help of many dry runs.
    void average_sleeps(std::vector<server::Execution>& samples) const;

    // The same runs, with their variables as parameters.
    PathRunner prepared() const;

    double share = 1; // Of the script's runs.

private:
    bool branches_ = false;
    sql::Path path_;
    std::vector<sql::Client> starts_;
    std::size_t runs_ = 0;
};

struct Survey {
    std::vector<PathRunner> paths; // The commonest first.
    bool is_incomplete = false;
};

bool needs_server_to_branch(const Script& script);

// Finds the paths and their shares, by running the script with `probe` or else dry.
Survey survey(const Script& script, sql::Client client, server::Probe* probe);

}
