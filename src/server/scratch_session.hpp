#pragma once

#include "instance.hpp"

#include "pgcontend/server/connection.hpp"
#include "pgcontend/sql/psql.hpp"

namespace pgcontend::server {

// A superuser's session on an Instance. It has none of Connection's guards, since the server holds
// nothing but what the user's own files put there: errors are the server's words, whole.
class ScratchSession {
public:
    using LogReader = std::function<void(const std::string& line)>;

    // `options` are as in PGOPTIONS.
    ScratchSession(Instance& instance, const std::string& database, const char* options = "");

    // Throws ServerError. `read_log` gets each line that the server logs meanwhile.
    Rows run(const std::string& sql, const std::string& copy_data = {},
             const LogReader& read_log = {});

    bool in_transaction() const { return PQtransactionStatus(connection_.get()) != PQTRANS_IDLE; }
    int pid() const { return PQbackendPID(connection_.get()); }
    std::string identifier(const std::string& name) const;
    std::string literal(const std::string& text) const;

private:
    std::string take_quoted(char* text) const;
    void await_result(const LogReader& read_log);

    Instance& instance_;
    std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

// The commands that \gexec makes of what `query` returned.
std::vector<sql::PsqlCommand> generated_by(const sql::PsqlCommand& query, const Rows& rows);

// "FILE:LINE: message", with the line of the fault if the server gave one.
std::string describe_failure(const sql::PsqlCommand& command, const ServerError& error);

}
