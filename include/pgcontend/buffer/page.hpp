#pragma once

#include "pgcontend/platform/random.hpp"
#include "pgcontend/shmem/hash.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend {

using BufferId = std::uint32_t;

// Names a page; word for word PostgreSQL's BufferTag, since it is hashed.
struct PageTag {
    Oid tablespace = 1663;
    Oid database = database_oid;
    Oid relation = 0;
    std::uint32_t fork = 0;
    std::uint32_t block = 0;

    static constexpr PageTag of(Oid relation, std::uint32_t block) {
        return {.relation = relation, .block = block};
    }
    constexpr std::uint32_t hash() const {
        return hash_words(std::array{tablespace, database, relation, fork, block});
    }
    friend constexpr bool operator==(const PageTag&, const PageTag&) = default;
};
static_assert(sizeof(PageTag) == 20);

// One cache line stands for the 8 kB. It follows from the tag and from the number of changes since
// it was read, so a reader can tell both the wrong page and one that is half changed.
class alignas(64) Page {
public:
    Page() = default;
    explicit Page(const PageTag& tag) {
        for (std::size_t index = 0; index < words_.size(); ++index)
            words_[index] = seed(tag) + index;
    }

    void change() {
        ++changes_;
        for (std::uint64_t& word : words_)
            ++word;
    }

    bool is(const PageTag& tag) const {
        const std::uint64_t first = seed(tag) + changes_;
        std::uint64_t difference = 0;
        for (std::size_t index = 0; index < words_.size(); ++index)
            difference |= words_[index] ^ (first + index);
        return difference == 0;
    }

private:
    static std::uint64_t seed(const PageTag& tag) {
        return Random::mix(std::uint64_t{tag.relation} << 32 | tag.block);
    }

    std::array<std::uint64_t, 7> words_{};
    std::uint64_t changes_ = 0;
};

}
