#pragma once

#include "interleaver.hpp"
#include "pgcontend/buffer/buffer_pool.hpp"

namespace pgcontend::exploring {

// Keeps its own record of pins, and compares it with pg_buffercache whenever one comes or goes.
class PageObserver {
public:
    struct Pin {
        BufferId buffer;
        PageTag page;
    };

    PageObserver(Interleaver& interleaver, const BufferPool& pool)
        : interleaver_(interleaver), pool_(pool) {}

    void pinned(Actor actor, const Pin& pin);
    // Before the call.
    Pin unpins(Actor actor, std::size_t index);
    const std::vector<Pin>& pins(Actor actor) const { return pins_[actor]; }
    bool has_hot_pin(Actor actor, BufferId buffer) const;

private:
    void check() const;

    Interleaver& interleaver_;
    const BufferPool& pool_;
    std::array<std::vector<Pin>, most_actors> pins_;
};

}
