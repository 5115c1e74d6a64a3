#include "designs.hpp"

#include "happens_before.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/platform/random.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::exploring {

namespace {

// Resolving settings takes about as long as a schedule, so neighbouring seeds share a design.
constexpr std::uint64_t seeds_per_design = 16;

// Unless it is given, each is drawn from 1 to `most`. The chosen designs add their own.
struct Size {
    std::string_view key;
    std::uint32_t most;
};
constexpr auto common_sizes = std::to_array<Size>({
    {"lock_partitions", 3},
    {"lock_table_growth_limit", 1},
    {"buffer_partitions", 3},
    {"freelist_probes", 3},
});

// A pin array overflows only in a pool with more buffers, and each pin is checked against them all.
constexpr std::uint32_t largest_pin_array = 64;

// Zero if the design has no size.
std::uint32_t first_size(const Family& family, const Settings& settings) {
    const std::vector<ExploredSize>& sizes = chosen_design(family, settings).sizes;
    return sizes.empty() ? 0 : static_cast<std::uint32_t>(sizes.front().setting->of(settings));
}

void append(std::string& list, std::string_view key, std::string_view value) {
    list += fmt::format("{}{}={}", list.empty() ? "" : " ", key, value);
}

}

Designs::Designs(std::vector<Assignment> given) : given_(std::move(given)) {
    const Settings settings = resolve(given_);
    is_named_ = std::ranges::any_of(
        choices_, [&](const Choice& choice) { return settings.is_given(choice.key); });
}

const TinyDesign& Designs::of(std::uint64_t seed) {
    const std::uint64_t batch = seed / seeds_per_design;
    if (std::exchange(batch_, batch) != batch) design_ = draw(batch);
    return design_;
}

TinyDesign Designs::draw(std::uint64_t batch) const {
    Random random(batch, UINT32_MAX);
    std::vector<Assignment> assignments = given_;
    TinyDesign design{resolve(assignments), {}, {}, {}, 0};
    Settings& settings = design.settings;
    // The settings know which values go together, and refuse the rest.
    const auto try_setting = [&](const std::string& key, const std::string& value) {
        if (settings.is_given(key)) return false;
        assignments.push_back({key, value, "check"});
        try {
            settings = resolve(assignments);
            return true;
        } catch (const InputError&) {
            assignments.pop_back();
            return false;
        }
    };

    for (const Choice& choice : choices_) {
        const auto words = static_cast<std::uint32_t>(choice.words.size());
        if (!is_named_) try_setting(choice.key, choice.words[random.below(words)]);
    }
    for (const Assignment& assignment : assignments)
        if (std::ranges::count(choices_, assignment.key, &Choice::key) != 0)
            append(design.name, assignment.key, assignment.value);

    std::vector<Size> sizes(common_sizes.begin(), common_sizes.end());
    for (const Family& family : explored_families)
        for (const ExploredSize& size : chosen_design(family, settings).sizes)
            sizes.push_back({size.setting->key, size.most});
    for (const Size& size : sizes) {
        const std::string value = std::to_string(1 + random.below(size.most));
        if (try_setting(std::string(size.key), value)) append(design.sizes, size.key, value);
    }
    // The next three are set directly, since they go below what a user may set.
    settings.max_connections = most_actors + 1;
    settings.max_locks_per_transaction = 1;
    settings.shared_buffers = 2 + random.below(4);
    const std::uint32_t pin_array = first_size(families::pin_tracking, settings);
    if (pin_array >= settings.shared_buffers && pin_array <= largest_pin_array &&
        random.chance(0.5))
        settings.shared_buffers += pin_array - 1;
    design.fast_path_size = first_size(families::fastpath, settings);
    append(design.sizes, "buffers", std::to_string(settings.shared_buffers));
    design.paths = paths_of(settings);
    return design;
}

}
