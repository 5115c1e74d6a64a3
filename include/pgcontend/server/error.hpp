#pragma once

#include <libpq-fe.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace pgcontend::server {

struct ServerError : std::runtime_error {
    ServerError(const std::string& message, std::string code, std::size_t at = 0)
        : runtime_error(message), sqlstate(std::move(code)), offset(at) {}

    std::string sqlstate; // Empty unless the server gave one.
    std::size_t offset;   // Of the fault in the statement, or its length if the server gave none.
};

// Why `sql` failed, with no value from it or from a row. Without a result, why the connection did.
ServerError error_of(const PGconn* connection, const PGresult* result = nullptr,
                     std::string_view sql = {});

}
