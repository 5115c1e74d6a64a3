#pragma once

#include "pgcontend/process/allocator.hpp"

namespace pgcontend {

// Asks its allocator for what PostgreSQL's AllocSet would: blocks that double from 8 kB to 8 MB for
// small chunks, and a block of its own for each large one. Chunks are freed only all together.
class MemoryContext {
public:
    explicit MemoryContext(Allocator& allocator);
    ~MemoryContext();
    MemoryContext(const MemoryContext&) = delete;
    MemoryContext& operator=(const MemoryContext&) = delete;

    // Throws std::runtime_error if there is no memory.
    std::byte* allocate(std::size_t bytes);
    // Keeps the first block, as PostgreSQL does when it caches a deleted context.
    void reset();

private:
    struct Block;

    Block* new_block(std::size_t bytes);
    void carve_from(Block* block);

    Allocator& allocator_;
    Block* blocks_; // Newest first.
    Block* first_large_ = nullptr;
    Block* last_large_ = nullptr;
    std::byte* free_ = nullptr;
    std::size_t free_bytes_ = 0;
    std::size_t next_block_bytes_;
};

}
