#pragma once

#include "pgcontend/lock/shared_locks.hpp"
#include "pgcontend/platform/random.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

namespace pgcontend::exploring {

// What programs lock. The first few are fought over; the rest make fast paths overflow.
class Schema {
public:
    using Object = std::uint32_t;
    enum : Object {
        root, // A partitioned table.
        partition_1,
        index_1,
        partition_2,
        index_2,
        plain_table, // Shares a strong counter with partition_1.
        advisory,
        shared_catalog,
        partition_3, // And so on, to the end.
        size = partition_3 + 20,
    };

    static constexpr std::uint32_t most_bystanders = 5000;

    Schema(const FastPathDesign& fast_path, std::uint32_t fast_path_size, Random& random)
        : first_oid_(100'000 + random.below(100'000)),
          stride_(draw_stride(fast_path_size, random)) {
        const auto counter_of = [&](Object object) {
            return fast_path.strong_hash(tag(object)) % StrongCounters::size;
        };
        for (const std::uint32_t wanted = counter_of(partition_1);
             counter_of(plain_table) != wanted;)
            --plain_oid_;
    }

    LockTag tag(Object object) const {
        if (object == advisory) return LockTag::advisory(first_oid_);
        if (object == shared_catalog) return LockTag::relation(1262, 0);
        return LockTag::relation(object == plain_table ? plain_oid_ : oid_at(object));
    }
    // Relations that no program locks, whose OIDs continue the series.
    LockTag bystander(std::uint32_t index) const { return LockTag::relation(oid_at(size + index)); }
    Oid stride() const { return stride_; }

    static std::optional<Object> parent(Object object) {
        if (object == index_1 || object == index_2) return object - 1;
        if (object == partition_1 || object == partition_2 || object >= partition_3) return root;
        return std::nullopt;
    }
    Oid parent_oid(Object object) const {
        const std::optional<Object> above = parent(object);
        return above ? tag(*above).relation_oid() : 0;
    }

    static std::string name(Object object) {
        constexpr std::array names{"root",    "partition_1", "index_1",  "partition_2",
                                   "index_2", "plain_table", "advisory", "shared_catalog"};
        return object < partition_3 ? names[object]
                                    : fmt::format("partition_{}", object - partition_3 + 3);
    }

private:
    // Half the schemas have consecutive OIDs, which hashes spread best, and some have those of
    // tables with a few indexes each. The rest collide: a hash that ends in a remainder keeps the
    // divisor's multiples together, and one that multiplies by the golden ratio a Fibonacci
    // number's.
    static Oid draw_stride(std::uint32_t divisor, Random& random) {
        constexpr Oid fibonacci = 832'040;
        static_assert(std::uint64_t{fibonacci} * (size + most_bystanders + 1) < UINT32_MAX);
        if (random.chance(0.5)) return 1;
        const std::array strides{2 + random.below(15), std::clamp(divisor, 1U, fibonacci),
                                 fibonacci};
        return strides[random.below(strides.size())];
    }
    Oid oid_at(std::uint32_t place) const { return first_oid_ + place * stride_; }

    Oid first_oid_;
    Oid stride_;
    Oid plain_oid_ = first_oid_ - 1;
};

}
