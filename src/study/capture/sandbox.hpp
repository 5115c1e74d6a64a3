#pragma once

#include "connection.hpp"

namespace pgcontend::capture {

// A transaction with timeouts, which is never committed. All session state is made and removed
// within one, so a transaction pooler sees none.
class Sandbox {
public:
    Sandbox(Connection& connection, const Request& request, bool writable);
    ~Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;

    // Undoes all since the start, and releases the locks as a commit would.
    void rewind() { connection_.run("ROLLBACK TO pgcontend"); }
    void release_advisory_locks() { connection_.ask("SELECT pg_catalog.pg_advisory_unlock_all()"); }

    // Returns the statement's name.
    std::string prepare(const std::string& sql);
    void deallocate_all();

private:
    Connection& connection_;
    std::vector<std::string> prepared_;
};

}
