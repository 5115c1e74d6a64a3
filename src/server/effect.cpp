#include "pgcontend/server/effect.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/server/row_touch.hpp"

#include <charconv>

namespace pgcontend::server {

std::optional<HeldLock> lock_from(std::string_view locktype, Oid relation, Oid classid, Oid objid,
                                  std::string_view mode, bool fastpath) {
    if (lower_case(mode) == "sireadlock") return std::nullopt;
    if (locktype == "relation")
        return HeldLock{LockTagType::relation, relation, 0, parse_lock_mode(mode), fastpath};
    if (locktype == "object")
        return HeldLock{LockTagType::object, classid, objid, parse_lock_mode(mode)};
    if (locktype == "advisory")
        return HeldLock{LockTagType::advisory, 0, std::uint64_t{classid} << 32 | objid,
                        parse_lock_mode(mode)};
    if (locktype == "transactionid" && parse_lock_mode(mode) == LockMode::exclusive)
        return HeldLock{LockTagType::transaction, 0, 0, LockMode::exclusive};
    return std::nullopt;
}

KeyPart key_part(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && end == text.data() + text.size()) return number;
    return std::string(text);
}

}
