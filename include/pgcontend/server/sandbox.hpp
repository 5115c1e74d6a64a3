#pragma once

#include "pgcontend/server/connection.hpp"
#include "pgcontend/server/lookout.hpp"

namespace pgcontend::server {

// A transaction with timeouts, which is never committed. All session state is made and removed
// within one, so a transaction pooler sees none.
class Sandbox {
public:
    struct Outcome {
        Rows rows;
        Duration time; // On the client's clock.
    };

    Sandbox(Connection& connection, bool writable);
    ~Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;

    Connection& connection() { return connection_; }
    bool is_writable() const { return writable_; }

    // Whether `sql`, or a function that it names however indirectly, matches a regular expression.
    // It rewinds, and so does the next.
    bool reaches(const std::string& sql, const char* pattern, bool through_triggers = false);
    // Throws ServerError if running `sql` is known to end the read-only mode.
    void check_keeps_read_only(const std::string& sql);
    // Runs a user's statement, and then puts back any guard that it lifted. Throws ServerError.
    Outcome run(const std::string& sql, const std::vector<std::string>& parameters = {});

    // Undoes all since the start, and releases the locks as a commit would.
    void rewind() { connection_.run("ROLLBACK TO pgcontend"); }
    void release_advisory_locks() { connection_.ask("SELECT pg_catalog.pg_advisory_unlock_all()"); }

    // Savepoints within that. The others act on the innermost, which stays after a rollback.
    void savepoint() { connection_.run("SAVEPOINT pgcontend_inner"); }
    void release() { connection_.run("RELEASE pgcontend_inner"); }
    Duration roll_back();
    // Keeps its writes, and so its locks, but none of its settings or cursors.
    void release_as_if_committed();

    // For queries of our own, until the next rewind.
    void read_catalogs();

    // Returns the statement's name.
    std::string prepare(const std::string& sql);
    void deallocate_all();

private:
    void impose_guards();
    void set_up();

    Connection& connection_;
    bool writable_;
    std::optional<Lookout> lookout_;
    std::vector<std::string> prepared_;
};

}
