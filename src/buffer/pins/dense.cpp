// PostgreSQL before 9.5: each backend has a count for every shared buffer. There is nothing to
// search, but the array is too large for the processor's cache, and the leak check reads it all.

#include "pgcontend/buffer/pin_tracker.hpp"
#include "pgcontend/config/units.hpp"

#include <cstdlib>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class DensePins final : public PinTracker {
public:
    // From calloc, as in PostgreSQL, so that a page of counts costs nothing until it is used.
    DensePins(const Settings& settings, BufferCounters&)
        : size_(round_up(settings.shared_buffers, counts_per_block)),
          counts_(static_cast<std::uint32_t*>(std::calloc(size_, sizeof(std::uint32_t)))) {
        if (!counts_) throw std::bad_alloc();
    }

    bool add(BufferId buffer) override {
        if (++counts_[buffer] > 1) return false;
        touch_private(bytes(), 1); // Further pins and the unpin find the line in the cache.
        return true;
    }

    bool remove(BufferId buffer) override {
        ensure(counts_[buffer] > 0, "a buffer was unpinned that is not pinned");
        return --counts_[buffer] == 0;
    }

    bool has_any() const override {
        charge(Work::scan, size_ / counts_per_vector);
        for (std::size_t first = 0; first < size_; first += counts_per_block) {
            std::uint32_t any = 0;
            for (std::size_t index = 0; index < counts_per_block; ++index)
                any |= counts_[first + index];
            if (any != 0) return true;
        }
        return false;
    }

    std::size_t bytes() const override { return size_ * sizeof(std::uint32_t); }

private:
    // A loop of fixed length is vectorised, and then takes one step for each 16 bytes.
    static constexpr std::size_t counts_per_block = 256;
    static constexpr std::size_t counts_per_vector = 4;

    struct Free {
        void operator()(std::uint32_t* counts) const { std::free(counts); }
    };

    std::size_t size_;
    std::unique_ptr<std::uint32_t[], Free> counts_;
};

const Declared<PinTrackingDesign> design{{.name = "dense",
                                          .help = "a count for every buffer",
                                          .position = 1,
                                          .tests = {"leak_check=on"}},
                                         {.make = construct<DensePins>}};

}

}
