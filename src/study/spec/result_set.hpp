#pragma once

#include <string>
#include <vector>

namespace pgcontend::spec {

// What a SELECT returns. NULL is the empty string.
struct ResultSet {
    std::vector<std::string> names;
    std::vector<std::vector<std::string>> rows;

    // As libpq's PQprint lays it out for isolationtester.
    std::string printed() const;
    // At least the size of its messages in the protocol.
    std::size_t bytes() const;
};

}
