#include "pgcontend/process/memory_context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace pgcontend {
namespace {

constexpr std::size_t first_block_bytes = 8 << 10;
constexpr std::size_t largest_block_bytes = 8 << 20;
constexpr std::size_t smallest_chunk_bytes = 8;
constexpr std::size_t largest_small_chunk_bytes = 8 << 10;
constexpr std::size_t block_header_bytes = 40;
constexpr std::size_t chunk_header_bytes = sizeof(std::size_t);

// Writing the header touches the chunk's first page, whatever its owner does.
std::byte* make_chunk(std::byte* place, std::size_t bytes) {
    std::memcpy(place, &bytes, chunk_header_bytes);
    return place + chunk_header_bytes;
}

}

struct MemoryContext::Block {
    Block* next;
    std::size_t bytes;

    std::byte* body() { return reinterpret_cast<std::byte*>(this) + block_header_bytes; }
};

MemoryContext::MemoryContext(Allocator& allocator)
    : allocator_(allocator), blocks_(new_block(first_block_bytes)),
      next_block_bytes_(first_block_bytes) {
    carve_from(blocks_);
}

MemoryContext::~MemoryContext() {
    reset();
    allocator_.release(blocks_, blocks_->bytes);
}

std::byte* MemoryContext::allocate(std::size_t bytes) {
    if (bytes > largest_small_chunk_bytes) {
        Block* block = new_block(block_header_bytes + chunk_header_bytes + bytes);
        (last_large_ != nullptr ? last_large_->next : first_large_) = block;
        last_large_ = block;
        return make_chunk(block->body(), bytes);
    }

    const std::size_t room =
        chunk_header_bytes + std::bit_ceil(std::max(bytes, smallest_chunk_bytes));
    if (room > free_bytes_) {
        Block* block =
            new_block(std::max(next_block_bytes_, std::bit_ceil(block_header_bytes + room)));
        next_block_bytes_ = std::min(2 * next_block_bytes_, largest_block_bytes);
        block->next = std::exchange(blocks_, block);
        carve_from(block);
    }
    free_bytes_ -= room;
    return make_chunk(std::exchange(free_, free_ + room), bytes);
}

// The order decides how often malloc trims the heap. The executor ends its scans first to last,
// and then the context frees its blocks last to first.
void MemoryContext::reset() {
    while (first_large_ != nullptr) {
        Block* block = std::exchange(first_large_, first_large_->next);
        allocator_.release(block, block->bytes);
    }
    last_large_ = nullptr;
    while (blocks_->next != nullptr) {
        Block* block = std::exchange(blocks_, blocks_->next);
        allocator_.release(block, block->bytes);
    }
    carve_from(blocks_);
    next_block_bytes_ = first_block_bytes;
}

MemoryContext::Block* MemoryContext::new_block(std::size_t bytes) {
    void* memory = allocator_.allocate(bytes);
    if (memory == nullptr)
        throw std::runtime_error(fmt::format(
            "out of memory on a request of {} bytes; use a smaller workload or fewer clients",
            bytes));
    return new (memory) Block{nullptr, bytes};
}

void MemoryContext::carve_from(Block* block) {
    free_ = block->body();
    free_bytes_ = block->bytes - block_header_bytes;
}

}
