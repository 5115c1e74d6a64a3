#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace pgcontend {

// pg_stat_activity's wait_event_type and wait_event.
struct WaitEventName {
    std::string_view type;
    std::string_view event;
    std::string_view before_17 = {}; // If it was spelt otherwise.

    constexpr std::string_view in_release(unsigned release) const {
        return release < 17 && !before_17.empty() ? before_17 : event;
    }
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
    {"Lock", "tuple"},
    {"LWLock", "XidGen"},
    {"LWLock", "ProcArray"},
    {"LWLock", "MultiXactGen"},
    {"LWLock", "WALInsert"},
    {"LWLock", "WALWrite"},
    {"IO", "WalSync", "WALSync"},
    {"IPC", "ProcarrayGroupUpdate", "ProcArrayGroupUpdate"},
    {"Buffer", "BufferShared"}, // From 19 on, these two replace BufferContent.
    {"Buffer", "BufferExclusive"},
});

// A place in that table. Code names one as PostgreSQL does: "LWLock:LockManager"_wait.
enum class WaitEvent : std::uint8_t { none };

constexpr const WaitEventName& name(WaitEvent event) {
    return wait_event_names.at(static_cast<std::size_t>(event));
}

// `none` if it is not simulated.
constexpr WaitEvent find_wait_event(std::string_view type, std::string_view event) {
    for (std::size_t index = 0; index < wait_event_names.size(); ++index)
        if (const WaitEventName& known = wait_event_names[index];
            known.type == type && (known.event == event || known.in_release(16) == event))
            return static_cast<WaitEvent>(index);
    return WaitEvent::none;
}

consteval WaitEvent operator""_wait(const char* text, std::size_t length) {
    const std::string_view whole(text, length);
    const std::size_t colon = whole.find(':');
    const WaitEvent event = find_wait_event(whole.substr(0, colon), whole.substr(colon + 1));
    if (event == WaitEvent::none) throw std::invalid_argument("add it to wait_event_names");
    return event;
}

}
