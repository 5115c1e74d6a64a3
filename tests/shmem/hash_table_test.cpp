#include "pgcontend/shmem/hash_table.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

#include <set>

using namespace pgcontend;

TEST_CASE("Tags hash as they do in PostgreSQL") {
    CHECK(HashedTag(LockTag::relation(16384)).hash == 0x6E147B78);
    CHECK(HashedTag(LockTag::relation(16385)).hash == 0x15C7570C);
    CHECK(HashedTag(LockTag::relation(16400, 16384)).hash == 0x69CFA9C6);
    CHECK(PageTag::of(16384, 0).hash() == 0x04B27039);
    CHECK(PageTag::of(16384, 1).hash() == 0x6E006662);
}

TEST_CASE("A hash table agrees with a set, and uses every element before it is full") {
    using Entry = Shared<std::uint64_t>;
    Rig rig;
    Waiter& waiter = rig.sessions[0].waiter;
    const AnonymousMemory memory(1 << 20);
    Layout layout(memory.memory());
    Arena spare(layout, "spare", 2048); // Two batches of 42.
    HashTable<Entry> table(layout, "table", {64, 3, sizeof(Entry)}, spare);
    constexpr std::size_t capacity = 64 + 2 * 42;

    std::set<std::uint64_t> expected;
    Random random(1);
    int refusals = 0;
    for (int round = 0; round < 5000; ++round) {
        const std::uint64_t key = random.below(300);
        const auto hash = static_cast<std::uint32_t>(Random::mix(key / 2)); // Pairs collide.
        const auto is_key = [key](const Entry& entry) { return entry.get() == key; };
        REQUIRE((table.find(hash, is_key) != nullptr) == expected.contains(key));

        if (expected.erase(key) != 0) {
            table.erase(waiter, hash, is_key);
        } else if (Entry* const entry = table.find_or_insert(waiter, hash, is_key).entry) {
            entry->set(key);
            expected.insert(key);
        } else {
            REQUIRE(expected.size() == capacity);
            ++refusals;
        }
        REQUIRE(table.pool().in_use() == expected.size());
    }
    CHECK(refusals > 0);
}
