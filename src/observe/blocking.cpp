#include "pgcontend/observe/blocking.hpp"

#include "pgcontend/lock/mode_set.hpp"

#include <algorithm>
#include <map>

namespace pgcontend::observe {

std::vector<Blocked> find_blocked(std::span<const LockStatus> rows,
                                  const std::function<std::uint32_t(std::uint32_t)>& name_of) {
    const auto name = [&](std::uint32_t slot) { return name_of ? name_of(slot) : slot; };
    std::vector<Blocked> blocked;
    for (auto row = rows.begin(); row != rows.end();) {
        const LockTag tag = row->tag;
        std::map<std::uint32_t, ModeSet> held; // By slot.
        for (; row != rows.end() && row->tag == tag && row->granted; ++row)
            held[row->slot].add(row->mode);

        // For each mode, the number of sessions of each name that stand in its way.
        std::map<LockMode, std::map<Blocker, std::uint32_t>> against;
        for (const auto& [slot, modes] : held)
            for (const LockMode mode : all_lock_modes)
                if (modes.conflicts_with(mode)) ++against[mode][{name(slot), true}];

        for (; row != rows.end() && row->tag == tag && !row->granted; ++row) {
            const ModeSet own = held[row->slot];
            const Blocker itself{name(row->slot), true};
            Blocked& waiter = blocked.emplace_back(Blocked{*row, {}});
            for (const auto& [blocker, sessions] : against[row->mode])
                if (sessions > 1 || blocker != itself || !own.conflicts_with(row->mode))
                    waiter.blockers.push_back(blocker);
            for (const LockMode mode : all_lock_modes)
                if (conflict(row->mode, mode) && !own.conflicts_with(mode))
                    ++against[mode][{itself.who, false}];
        }
    }
    return blocked;
}

}
