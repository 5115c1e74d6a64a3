#pragma once

#include "pgcontend/buffer/page.hpp"

namespace pgcontend {

// How far a backend has come in getting a buffer for a page.
struct Claim {
    enum Status : std::uint8_t {
        valid,  // `buffer` is pinned, and holds the page.
        unread, // `buffer` is pinned, and it is for PageIo to read the page.
        absent,
        reserved, // Another backend has left a placeholder, and is looking for a buffer.
        no_unpinned_buffers,
        write_failed,
        too_many_pins,
    };

    Status status;
    BufferId buffer = 0;
};

}
