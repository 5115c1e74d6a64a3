#pragma once

#include "pgcontend/platform/scheduler.hpp"
#include "pgcontend/platform/ticks.hpp"
#include "pgcontend/shmem/anonymous_memory.hpp"
#include "pgcontend/stats/prediction.hpp"

#include <optional>
#include <unordered_map>

namespace pgcontend {

// Which backends use each word of each cache line, and what they lose to it. Like Coherence, it
// knows nothing of what the lines hold.
class LineProfiler {
public:
    static constexpr std::size_t word_bytes = 4;
    static constexpr std::size_t words_in_a_line = cache_line_bytes / word_bytes;

    struct Word {
        // Each is a fiber, or zero for nobody, or `several`.
        std::uint16_t writer = 0;
        std::uint16_t user = 0;
        float lost = 0;         // In ticks.
        float lost_falsely = 0; // To the traffic on `neighbour`, with none on this word.
        std::uint8_t neighbour = 0;
    };
    struct Line {
        std::array<Word, words_in_a_line> words;
        std::uint8_t last_written = 0;
        std::uint32_t retries = 0;
        std::array<std::uint32_t, distance_names.size()> transfers{};
    };
    // By their offset in the segment.
    using Lines = std::unordered_map<std::size_t, Line>;

    explicit LineProfiler(std::size_t segment_bytes)
        : index_((segment_bytes / cache_line_bytes + 1) * sizeof(void*)) {}

    struct Miss {
        Ticks time;
        std::size_t distance;
    };
    // Of bytes within one line.
    void record(std::uint16_t fiber, std::size_t offset, std::size_t bytes, bool writes,
                std::optional<Miss> miss);
    void record_retry(std::size_t offset) { ++line_at(offset).retries; }
    // Forgets the costs, and keeps who uses what.
    void restart();

    const Lines& lines() const { return lines_; }

private:
    Line& line_at(std::size_t offset) {
        Line*& line = by_number_[offset / cache_line_bytes];
        if (line == nullptr) line = &lines_[offset - offset % cache_line_bytes];
        return *line;
    }

    Lines lines_;
    AnonymousMemory index_; // Spares every access a search.
    Line** by_number_ = reinterpret_cast<Line**>(index_.memory().data());
};

}
