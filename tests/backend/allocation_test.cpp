#include "support/catch.hpp"
#include "support/designs.hpp"

#include <cstdlib>

using namespace pgcontend;

namespace {

std::uint64_t allocations = 0;

}

// Every container of the kernel's allocates through these. The library's own `delete` calls free().
void* operator new(std::size_t bytes) { // NOLINT(misc-new-delete-overloads)
    ++allocations;
    return std::malloc(bytes);
}
void* operator new(std::size_t bytes,
                   std::align_val_t alignment) { // NOLINT(misc-new-delete-overloads)
    ++allocations;
    const auto multiple = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
    return std::aligned_alloc(multiple, round_up(bytes, multiple));
}

TEST_CASE("In steady state, locks and pins take nothing from the heap") {
    std::vector<Options> designs = lock_designs();
    for (const auto& family : {replacement_designs(), pin_designs()})
        designs.insert(designs.end(), family.begin(), family.end());

    for (const Options& design : designs) {
        Rig rig(design + Options{"shared_buffers=64"});
        Session& session = rig.sessions[0];
        const auto transaction = [&](std::uint32_t round) {
            session.locks.begin_transaction();
            for (Oid oid = 0; oid < 500; ++oid) {
                if (oid == 250) session.locks.savepoint();
                session.locks.acquire({LockTag::relation(20'000 + oid),
                                       oid % 100 == 0 ? LockMode::share : LockMode::access_share});
            }
            std::array<BufferId, 40> pinned{};
            for (std::uint32_t index = 0; index < pinned.size(); ++index)
                pinned.at(index) = session.buffers.pin(PageTag::of(round, index)).buffer;
            for (const BufferId buffer : pinned)
                session.buffers.unpin(buffer);
            session.locks.rollback_to_savepoint();
            session.locks.release_all(Ending::commit);
        };

        const std::uint64_t at_start = allocations;
        transaction(0);
        transaction(1);
        const std::uint64_t when_warm = allocations;
        for (std::uint32_t round = 2; round < 20; ++round)
            transaction(round);
        const std::uint64_t at_end = allocations;
        CAPTURE(design);
        CHECK(when_warm > at_start);
        CHECK(at_end == when_warm);
    }
}
