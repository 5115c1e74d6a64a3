#pragma once

#include "pgcontend/config/units.hpp"
#include "pgcontend/platform/scheduler.hpp"
#include "pgcontend/shmem/region.hpp"

#include <span>
#include <vector>

namespace pgcontend {

// An array for each backend, no two of which share a cache line.
template <class T>
class Rows {
public:
    Rows(std::byte* first, std::size_t columns) : first_(first), columns_(columns) {}

    static std::size_t row_bytes(std::size_t columns) {
        return round_up(columns * sizeof(T), cache_line_bytes);
    }
    std::span<T> operator[](std::size_t row) const {
        return {reinterpret_cast<T*>(first_ + row * stride_), columns_};
    }

private:
    std::byte* first_;
    std::size_t columns_;
    std::size_t stride_ = row_bytes(columns_);
};

// Deals out the segment, region by region, and touches none of it. A shared structure takes its
// regions in its constructor, so the code that sizes the segment is the code that finds things in
// it: given no memory, a Layout only measures, and what it returns must not be used.
class Layout {
public:
    explicit Layout(std::span<std::byte> memory) : memory_(memory) {}

    template <class T>
    std::span<T> take(std::string_view name, std::size_t count, const Anatomy& anatomy = {}) {
        T* const first = reinterpret_cast<T*>(take_bytes<T>(name, count * sizeof(T), anatomy));
        return {first, first != nullptr ? count : 0};
    }
    template <class T>
    T* take_one(std::string_view name, const Anatomy& anatomy = {}) {
        return take<T>(name, 1, anatomy).data();
    }
    template <class T>
    Rows<T> take_rows(std::string_view name, std::size_t rows, std::size_t columns,
                      const Anatomy& anatomy = {}) {
        return {take_bytes<T>(name, rows * Rows<T>::row_bytes(columns), anatomy), columns};
    }

    // The end of the segment: addresses with no memory behind them until commit_memory() is called.
    // There is one tail, and it is in no region.
    std::span<std::byte> take_tail(std::size_t bytes) {
        tail_ = bytes;
        return bytes <= memory_.size() ? memory_.last(bytes) : std::span<std::byte>{};
    }

    const std::vector<Region>& regions() const { return regions_; }
    std::size_t bytes() const { return used_ + tail_; }
    std::size_t tail_bytes() const { return tail_; }
    std::span<std::byte> memory() const { return memory_; }

private:
    template <class T>
    std::byte* take_bytes(std::string_view name, std::size_t bytes, const Anatomy& anatomy) {
        const std::size_t offset = used_;
        used_ += round_up(bytes, padded_line_bytes);
        regions_.push_back({name, offset, used_ - offset, &typeid(T), sizeof(T), anatomy});
        return used_ <= memory_.size() ? memory_.data() + offset : nullptr;
    }

    std::span<std::byte> memory_;
    std::size_t used_ = 0;
    std::size_t tail_ = 0;
    std::vector<Region> regions_;
};

}
