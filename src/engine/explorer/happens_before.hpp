#pragma once

#include "pgcontend/platform/scheduler.hpp"

#include <optional>
#include <vector>

namespace pgcontend::exploring {

using Actor = std::uint32_t; // A backend's slot.
inline constexpr Actor most_actors = 5;

// C++'s happens-before relation, by vector clocks, and the data races that follow from it.
// Places are offsets in the segment. Time is the caller's step number, which must always rise.
class HappensBefore {
public:
    struct Event {
        Actor actor = 0;
        std::uint32_t step = 0;
    };
    struct Race {
        Event earlier;
        bool earlier_wrote;
    };

    void reset(std::size_t segment_bytes);

    std::optional<Race> plain(Event event, std::size_t offset, std::size_t bytes, bool writes);
    void atomic(Event event, std::size_t offset, Access access, std::memory_order order);
    void fence(Event event, std::memory_order order);

    // Whether `earlier` happens before what `actor` does next.
    bool precedes(Event earlier, Actor actor) const {
        return earlier.actor == actor || earlier.step <= actors_[actor].seen[earlier.actor];
    }

private:
    using Clock = std::array<std::uint32_t, most_actors>;

    struct Clocks {
        Clock seen{};
        Clock at_release_fence{};  // What a relaxed store publishes.
        Clock for_acquire_fence{}; // What relaxed loads have read.
    };
    // Lists hang from each 8-byte word. Their links count from 1.
    struct Word {
        std::uint32_t uses = 0;
        std::uint32_t atomics = 0;
    };
    // A plain access that no later one has superseded on all of its bytes.
    struct Use {
        Event event;
        std::uint32_t next;
        std::uint8_t bytes; // A mask.
        bool wrote;
    };
    struct Published {
        std::size_t offset;
        std::uint32_t next;
        Clock clock; // Of the release sequences that the current value belongs to.
    };

    std::optional<Race> use_word(Event event, Word& word, std::uint8_t bytes, bool writes);
    Word& word_at(std::size_t offset);
    Clock& published_at(std::size_t offset);

    std::array<Clocks, most_actors> actors_;
    std::vector<Word> words_;
    std::vector<std::size_t> used_words_;
    std::vector<Use> uses_;
    std::vector<Published> published_;
};

}
