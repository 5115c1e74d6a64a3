#include "pgcontend/config/design.hpp"

#include "presets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <typeinfo>

namespace pgcontend {
namespace {

// Kept in the manual's order, so that nothing depends on the order of linking.
std::vector<const Declaration*>& declarations() {
    static std::vector<const Declaration*> list;
    return list;
}

auto place_of(const Declaration* declaration) {
    return std::pair(declaration->design.position, declaration->design.name);
}

}

Declaration::Declaration(const Family& its_family, Design description)
    : family(its_family), design(std::move(description)) {
    auto& list = declarations();
    list.insert(std::ranges::upper_bound(list, place_of(this), {}, place_of), this);
}

const std::vector<const Declaration*>& Declaration::all() {
    return declarations();
}

bool Design::has_setting(std::string_view key) const {
    return std::ranges::count(settings, key, &AnyDesignSetting::key) != 0;
}

std::string_view AnyDesignSetting::text_in(const Settings& settings) const {
    const auto value = settings.design_values.find(key);
    return value != settings.design_values.end() ? value->second : initial;
}

std::string AnyDesignSetting::default_in(const Settings& settings) const {
    for (const auto& [preset_key, value] : preset_of(settings).defaults)
        if (preset_key == key) return std::string(value);
    return follows != nullptr ? std::to_string(follows(settings)) : std::string(initial);
}

std::string_view AnyDesignSetting::text_for_owner(const Settings& settings) const {
    if (std::ranges::none_of(families::all, [&](const Family& family) {
            return chosen_design(family, settings).has_setting(key);
        }))
        throw std::logic_error(fmt::format("a design reads {}; list that in its .settings", key));
    return text_in(settings);
}

void refuse_undeclared(const Family& family, std::string_view name) {
    throw std::logic_error(fmt::format("this program has no {} = {}", family.key, name));
}

const Design& chosen_design(const Family& family, const Settings& settings) {
    for (const Declaration* each : declarations())
        if (each->family.choice == family.choice && each->design.name == settings.*family.choice)
            return each->design;
    refuse_undeclared(family, settings.*family.choice);
}

// Each side of the seam has its own type of declaration, so one side's are the whole family.
std::vector<const Design*> designs_of(const Family& family) {
    std::vector<const Design*> designs;
    const std::type_info* side = nullptr;
    for (const Declaration* each : declarations()) {
        if (each->family.choice != family.choice) continue;
        if (side == nullptr) side = &typeid(*each);
        if (typeid(*each) != *side) continue;
        if (std::ranges::count(designs, each->design.name, &Design::name) != 0)
            throw std::logic_error(fmt::format("two files declare {} = {}; give one another .name",
                                               family.key, each->design.name));
        designs.push_back(&each->design);
    }
    return designs;
}

// A copy of a design declares the original's settings again, which is no harm while they agree.
std::vector<const AnyDesignSetting*> design_settings(const Family& family) {
    const auto terms = [](const AnyDesignSetting* setting) {
        return std::tie(setting->accepted, setting->initial, setting->unused);
    };
    std::vector<const AnyDesignSetting*> settings;
    for (const Design* design : designs_of(family)) {
        for (const AnyDesignSetting* setting : design->settings) {
            const auto first = std::ranges::find(settings, setting->key, &AnyDesignSetting::key);
            if (first == settings.end())
                settings.push_back(setting);
            else if (terms(*first) != terms(setting))
                throw std::logic_error(fmt::format(
                    "{} and {} give {} different values or defaults; give one another .key",
                    owners_of(family, setting->key).front(), design->name, setting->key));
        }
    }
    return settings;
}

std::vector<std::string_view> owners_of(const Family& family, std::string_view key) {
    std::vector<std::string_view> names;
    for (const Design* design : designs_of(family))
        if (design->has_setting(key)) names.push_back(design->name);
    return names;
}

}
