#pragma once

#include "pgcontend/catalog/oid.hpp"

#include <cstdint>
#include <string_view>

namespace pgcontend {

// Every backend is connected to this database, which has the OID of a new cluster's "postgres".
inline constexpr Oid database_oid = 5;

// With PostgreSQL's numbers, since they are hashed.
enum class LockTagType : std::uint8_t {
    relation = 0,
    page = 3,
    tuple = 4,
    transaction = 5,
    virtual_transaction = 6,
    object = 8,
    advisory = 10,
};

// As pg_locks.locktype spells it, which is also the wait event. Empty for any other byte, as a
// damaged segment may have.
constexpr std::string_view name(LockTagType type) {
    switch (type) {
    case LockTagType::relation:
        return "relation";
    case LockTagType::page:
        return "page";
    case LockTagType::tuple:
        return "tuple";
    case LockTagType::transaction:
        return "transactionid";
    case LockTagType::virtual_transaction:
        return "virtualxid";
    case LockTagType::object:
        return "object";
    case LockTagType::advisory:
        return "advisory";
    }
    return "";
}

// What a heavyweight lock protects; byte for byte PostgreSQL's LOCKTAG.
struct LockTag {
    std::uint32_t field1 = 0;
    std::uint32_t field2 = 0;
    std::uint32_t field3 = 0;
    std::uint16_t field4 = 0;
    LockTagType type = LockTagType::relation;
    std::uint8_t method = 1;

    // Shared catalogs belong to database 0.
    static constexpr LockTag relation(Oid oid, Oid database = database_oid) {
        return {database, oid};
    }
    static constexpr LockTag page(Oid oid, std::uint32_t block) {
        return {database_oid, oid, block, 0, LockTagType::page};
    }
    static constexpr LockTag tuple(Oid oid, std::uint32_t block, std::uint16_t item) {
        return {database_oid, oid, block, item, LockTagType::tuple};
    }
    static constexpr LockTag transaction(std::uint32_t id) {
        return {id, 0, 0, 0, LockTagType::transaction};
    }
    static constexpr LockTag virtual_transaction(std::uint32_t slot, std::uint32_t id) {
        return {slot, id, 0, 0, LockTagType::virtual_transaction};
    }
    static constexpr LockTag object(Oid catalog, Oid oid) {
        return {database_oid, catalog, oid, 0, LockTagType::object};
    }
    static constexpr LockTag advisory(std::uint64_t key) {
        return {database_oid,
                static_cast<std::uint32_t>(key >> 32),
                static_cast<std::uint32_t>(key),
                1,
                LockTagType::advisory,
                2};
    }

    constexpr Oid database() const { return field1; }
    constexpr Oid relation_oid() const { return field2; }

    friend constexpr bool operator==(const LockTag&, const LockTag&) = default;
};
static_assert(sizeof(LockTag) == 16);

enum class LockScope : std::uint8_t { transaction, session };

}
