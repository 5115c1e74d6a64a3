#include "happens_before.hpp"

#include <algorithm>

namespace pgcontend::exploring {

namespace {

constexpr std::size_t word_bytes = 8;

bool acquires(std::memory_order order) {
    return order != std::memory_order_relaxed && order != std::memory_order_release;
}

bool releases(std::memory_order order) {
    return order == std::memory_order_release || order == std::memory_order_acq_rel ||
           order == std::memory_order_seq_cst;
}

template <class Clock>
void join(Clock& into, const Clock& other) {
    for (Actor actor = 0; actor < most_actors; ++actor)
        into[actor] = std::max(into[actor], other[actor]);
}

}

void HappensBefore::reset(std::size_t segment_bytes) {
    for (const std::size_t index : used_words_)
        words_[index] = {};
    used_words_.clear();
    uses_.clear();
    published_.clear();
    actors_ = {};
    words_.resize(std::max(words_.size(), segment_bytes / word_bytes + 1));
}

std::optional<HappensBefore::Race> HappensBefore::plain(Event event, std::size_t offset,
                                                        std::size_t bytes, bool writes) {
    for (const std::size_t end = offset + bytes; offset < end;) {
        const std::size_t skipped = offset % word_bytes;
        const std::size_t count = std::min(word_bytes - skipped, end - offset);
        const auto mask = static_cast<std::uint8_t>(((1U << count) - 1) << skipped);
        if (const auto race = use_word(event, word_at(offset), mask, writes)) return race;
        offset += count;
    }
    return std::nullopt;
}

// A write supersedes all that precedes it, and a read the reads that do: whatever races with the
// older access also races with the newer.
std::optional<HappensBefore::Race> HappensBefore::use_word(Event event, Word& word,
                                                           std::uint8_t bytes, bool writes) {
    Use* spent = nullptr;
    for (std::uint32_t link = word.uses; link != 0; link = uses_[link - 1].next) {
        Use& use = uses_[link - 1];
        if ((use.bytes & bytes) != 0) {
            const bool ordered = precedes(use.event, event.actor);
            if (!ordered && (writes || use.wrote)) return Race{use.event, use.wrote};
            if (ordered && (writes || !use.wrote)) use.bytes &= static_cast<std::uint8_t>(~bytes);
        }
        if (use.bytes == 0) spent = &use;
    }
    if (spent != nullptr) {
        *spent = {event, spent->next, bytes, writes};
    } else {
        uses_.push_back({event, word.uses, bytes, writes});
        word.uses = static_cast<std::uint32_t>(uses_.size());
    }
    return std::nullopt;
}

// As in C++20, an update continues a release sequence, and any store ends it.
void HappensBefore::atomic(Event event, std::size_t offset, Access access,
                           std::memory_order order) {
    Clocks& own = actors_[event.actor];
    own.seen[event.actor] = event.step;
    Clock& published = published_at(offset);
    if (access == Access::store)
        published = {};
    else
        join(acquires(order) ? own.seen : own.for_acquire_fence, published);
    if (access != Access::load) join(published, releases(order) ? own.seen : own.at_release_fence);
}

void HappensBefore::fence(Event event, std::memory_order order) {
    Clocks& own = actors_[event.actor];
    own.seen[event.actor] = event.step;
    if (acquires(order)) join(own.seen, own.for_acquire_fence);
    if (releases(order)) own.at_release_fence = own.seen;
}

HappensBefore::Word& HappensBefore::word_at(std::size_t offset) {
    Word& word = words_[offset / word_bytes];
    if (word.uses == 0 && word.atomics == 0) used_words_.push_back(offset / word_bytes);
    return word;
}

HappensBefore::Clock& HappensBefore::published_at(std::size_t offset) {
    Word& word = word_at(offset);
    for (std::uint32_t link = word.atomics; link != 0; link = published_[link - 1].next)
        if (published_[link - 1].offset == offset) return published_[link - 1].clock;
    published_.push_back({offset, word.atomics, {}});
    word.atomics = static_cast<std::uint32_t>(published_.size());
    return published_.back().clock;
}

}
