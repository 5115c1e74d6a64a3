#include "scratch_session.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <array>

#include <poll.h>
#include <unistd.h>

namespace pgcontend::server {
namespace {

constexpr auto longest_statement = std::chrono::minutes(10);

// libpq fills in what it is not told from PGHOSTADDR, PGSERVICE and the like, which could lead it
// to a real server.
class WithoutLibpqVariables {
public:
    WithoutLibpqVariables() {
        for (char** entry = environ; *entry != nullptr; ++entry)
            if (const std::string text = *entry; text.starts_with("PG"))
                saved_.emplace_back(text.substr(0, text.find('=')),
                                    text.substr(text.find('=') + 1));
        for (const auto& [name, value] : saved_)
            unsetenv(name.c_str());
    }
    ~WithoutLibpqVariables() {
        for (const auto& [name, value] : saved_)
            setenv(name.c_str(), value.c_str(), 1);
    }
    WithoutLibpqVariables(const WithoutLibpqVariables&) = delete;
    WithoutLibpqVariables& operator=(const WithoutLibpqVariables&) = delete;

private:
    std::vector<std::pair<std::string, std::string>> saved_;
};

ServerError whole_error(const PGconn* connection, const PGresult* result, const std::string& text) {
    const char* const sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (sqlstate == nullptr) return error_of(connection);
    std::string message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (const char* const detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL))
        message += fmt::format("\nDETAIL: {}", detail);
    if (const char* const hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT))
        message += fmt::format("\nHINT: {}", hint);
    const char* const position = PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION);
    return {message, sqlstate,
            position != nullptr ? sql::offset_of(std::stoi(position), text) : text.size()};
}

}

ScratchSession::ScratchSession(Instance& instance, const std::string& database, const char* options)
    : instance_(instance) {
    const WithoutLibpqVariables guard;
    const std::array<const char*, 7> keys{"host",   "port",    "user",
                                          "dbname", "options", "client_encoding"};
    const std::array<const char*, 7> values{instance.folder().c_str(), "5432",  "postgres",
                                            database.c_str(),          options, "UTF8"};
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 0));
    if (PQstatus(connection_.get()) != CONNECTION_OK) throw error_of(connection_.get());
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);
}

Rows ScratchSession::run(const std::string& sql, const std::string& copy_data,
                         const LogReader& read_log) {
    PGconn* const connection = connection_.get();
    if (PQsendQuery(connection, sql.c_str()) == 0) throw error_of(connection);
    Rows last(nullptr);
    std::optional<ServerError> error;
    for (;;) {
        await_result(read_log);
        PGresult* const result = PQgetResult(connection);
        if (result == nullptr) break;
        last = Rows(result);
        const ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COPY_IN) {
            PQputCopyData(connection, copy_data.data(), static_cast<int>(copy_data.size()));
            PQputCopyEnd(connection, nullptr);
        } else if (status == PGRES_COPY_OUT) {
            for (char* row = nullptr; PQgetCopyData(connection, &row, 0) > 0;)
                PQfreemem(row);
        } else if (status == PGRES_FATAL_ERROR && !error) {
            error = whole_error(connection, result, sql);
        }
    }
    if (error) throw ServerError(*error);
    return last;
}

void ScratchSession::await_result(const LogReader& read_log) {
    PGconn* const connection = connection_.get();
    const auto deadline = std::chrono::steady_clock::now() + longest_statement;
    while (PQisBusy(connection) != 0) {
        std::array<pollfd, 2> sources{
            {{PQsocket(connection), POLLIN, 0}, {instance_.log_descriptor(), POLLIN, 0}}};
        poll(sources.data(), sources.size(), 1000);
        // The log is read second, so that it has all that was written before the result.
        if (PQconsumeInput(connection) == 0) return;
        instance_.read_log();
        while (read_log)
            if (const auto line = instance_.next_log_line())
                read_log(*line);
            else
                break;
        if (std::chrono::steady_clock::now() > deadline)
            throw ServerError("this had not ended after 10 minutes, though the tables are empty",
                              "");
    }
}

std::string ScratchSession::identifier(const std::string& name) const {
    return take_quoted(PQescapeIdentifier(connection_.get(), name.data(), name.size()));
}

std::string ScratchSession::literal(const std::string& text) const {
    return take_quoted(PQescapeLiteral(connection_.get(), text.data(), text.size()));
}

std::string ScratchSession::take_quoted(char* text) const {
    const std::unique_ptr<char, void (*)(void*)> quoted(text, PQfreemem);
    if (!quoted) throw error_of(connection_.get());
    return quoted.get();
}

std::vector<sql::PsqlCommand> generated_by(const sql::PsqlCommand& query, const Rows& rows) {
    std::vector<sql::PsqlCommand> commands;
    for (int row = 0; row < rows.size(); ++row)
        for (int column = 0; column < rows.columns(); ++column)
            for (sql::PsqlCommand& command : sql::read_psql_script(
                     rows.text(row, column), query.file, sql::ScriptKind::migration)) {
                command.line = query.line;
                command.is_gexec = false;
                commands.push_back(std::move(command));
            }
    return commands;
}

std::string describe_failure(const sql::PsqlCommand& command, const ServerError& error) {
    const std::string_view before =
        std::string_view(command.text)
            .substr(0, error.offset < command.text.size() ? error.offset : 0);
    return fmt::format("{}:{}: {}", command.file,
                       command.line + static_cast<std::size_t>(std::ranges::count(before, '\n')),
                       error.what());
}

}
