// What Andres Freund measured to find the worst case of his array: every count in the hash table.

#include "pin_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class HashOnlyPins final : public PinTracker {
public:
    bool add(BufferId buffer) override { return table_.add({buffer, 1}); }
    bool remove(BufferId buffer) override { return table_.remove(buffer); }
    bool has_any() const override { return !table_.empty(); }
    std::size_t bytes() const override { return table_.bytes(); }

private:
    PinTable table_;
};

const Declared<PinTrackingDesign> design{{.name = "hash_only",
                                          .help = "the hash table alone",
                                          .position = 5,
                                          .tests = {"leak_check=on"}},
                                         {.make = construct<HashOnlyPins>}};

}

}
