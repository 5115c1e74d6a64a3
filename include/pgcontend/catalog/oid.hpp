#pragma once

#include <cstdint>

namespace pgcontend {

using Oid = std::uint32_t;

// FirstNormalObjectId. The system catalogs lie below it.
inline constexpr Oid first_user_oid = 16384;

inline constexpr Oid pg_type_oid = 1247;

// CREATE TABLE numbers a table's two types straight after the table.
constexpr Oid array_type_of(Oid table) {
    return table + 1;
}
constexpr Oid row_type_of(Oid table) {
    return table + 2;
}

}
