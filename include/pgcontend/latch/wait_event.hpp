#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pgcontend {

enum class WaitEvent : std::uint8_t {
    none,
    lock_manager,
    lock_fast_path,
    buffer_mapping,
    buffer_content,
    buffer_evict,
    buffer_io,
    buffer_placeholder,
    data_file_read,
    data_file_write,
    spin_delay,
    relation,
    page,
    transaction_id,
    virtual_xid,
    object,
    advisory,
    pg_sleep,
    client_read,
};

// pg_stat_activity's wait_event_type and wait_event.
struct WaitEventName {
    std::string_view type;
    std::string_view event;
};

inline constexpr auto wait_event_names = std::to_array<WaitEventName>({
    {"", ""},
    {"LWLock", "LockManager"},
    {"LWLock", "LockFastPath"},
    {"LWLock", "BufferMapping"},
    {"LWLock", "BufferContent"},
    {"LWLock", "BufferEvict"}, // Only in designs that PostgreSQL has not adopted.
    {"IPC", "BufferIo"},
    {"IPC", "BufferPlaceholder"}, // Likewise.
    {"IO", "DataFileRead"},
    {"IO", "DataFileWrite"},
    {"Timeout", "SpinDelay"},
    {"Lock", "relation"},
    {"Lock", "page"},
    {"Lock", "transactionid"},
    {"Lock", "virtualxid"},
    {"Lock", "object"},
    {"Lock", "advisory"},
    {"Timeout", "PgSleep"},
    {"Client", "ClientRead"},
});
static_assert(wait_event_names.size() == static_cast<std::size_t>(WaitEvent::client_read) + 1);

}
