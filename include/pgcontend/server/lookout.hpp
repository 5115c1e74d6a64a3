#pragma once

#include "pgcontend/server/connection.hpp"

namespace pgcontend::server {

// A statement can lift lock_timeout for itself, and a request that waits holds up all behind it.
// So once a statement is older than the timeout, a second connection looks at what it waits for.
class Lookout {
public:
    Lookout(const Target& target, std::string pid) : target_(target), pid_(std::move(pid)) {}

    // A Connection::Objection.
    std::optional<std::string> operator()(Duration age);

private:
    const Target& target_;
    std::string pid_;
    std::optional<Connection> connection_;
    std::chrono::steady_clock::time_point next_look_;
};

}
