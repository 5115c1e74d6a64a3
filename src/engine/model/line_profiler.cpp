#include "line_profiler.hpp"

#include <algorithm>
#include <span>

namespace pgcontend {
namespace {

constexpr std::uint16_t several = UINT16_MAX;

void join(std::uint16_t& fibers, std::uint16_t fiber) {
    fibers = fibers == 0 || fibers == fiber ? fiber : several;
}

}

void LineProfiler::record(std::uint16_t fiber, std::size_t offset, std::size_t bytes, bool writes,
                          std::optional<Miss> miss) {
    Line& line = line_at(offset);
    const std::size_t first = offset % cache_line_bytes / word_bytes;
    const std::size_t last = (offset % cache_line_bytes + bytes - 1) / word_bytes;
    const std::span<Word> used = std::span(line.words).subspan(first, last - first + 1);

    if (miss) {
        // A read must fetch what another has written, and a write must take it from any other user.
        const auto moves_the_line = [&](const Word& word) {
            const std::uint16_t rival = writes ? word.user : word.writer;
            return rival != 0 && rival != fiber;
        };
        ++line.transfers[miss->distance];
        used.front().lost += static_cast<float>(miss->time);
        const auto neighbour = moves_the_line(line.words[line.last_written])
                                   ? line.words.begin() + line.last_written
                                   : std::ranges::find_if(line.words, moves_the_line);
        if (neighbour != line.words.end() && std::ranges::none_of(used, moves_the_line)) {
            used.front().lost_falsely += static_cast<float>(miss->time);
            used.front().neighbour = static_cast<std::uint8_t>(neighbour - line.words.begin());
        }
    }
    for (Word& word : used) {
        join(word.user, fiber);
        if (writes) join(word.writer, fiber);
    }
    if (writes) line.last_written = static_cast<std::uint8_t>(first);
}

void LineProfiler::restart() {
    for (auto& [offset, line] : lines_) {
        line.retries = 0;
        line.transfers = {};
        for (Word& word : line.words)
            word.lost = word.lost_falsely = 0;
    }
}

}
