#pragma once

#include <libpq-fe.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace pgcontend::capture {

struct ServerError : std::runtime_error {
    ServerError(const std::string& message, std::string code)
        : runtime_error(message), sqlstate(std::move(code)) {}

    std::string sqlstate; // Empty unless the server gave one.
};

// Why `sql` failed, with no value from it or from a row. Without a result, why the connection did.
ServerError error_of(const PGconn* connection, const PGresult* result = nullptr,
                     std::string_view sql = {});

}
