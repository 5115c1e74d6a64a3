// How a design declares itself, in its own file. docs/adding-a-design.md is the guide.
//
// Declarations are constants that enter a list as the program starts. Nothing else refers to them,
// so a program links the whole of the kernel's libraries, and nothing may look for a design before
// main().
#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/config/value_type.hpp"

#include <array>
#include <memory>

namespace pgcontend {

// The designs that one setting chooses among.
struct Family {
    std::string_view key;
    std::string Settings::*choice;
};

namespace families {
inline constexpr Family fastpath{"fastpath", &Settings::fastpath};
inline constexpr Family buffer_replacement{"buffer_replacement", &Settings::buffer_replacement};
inline constexpr Family pin_tracking{"pin_tracking", &Settings::pin_tracking};
inline constexpr Family allocator{"allocator", &Settings::allocator};
inline constexpr Family lwlock{"lwlock", &Settings::lwlock};
inline constexpr Family clock_sweep{"clock_sweep", &Settings::clock_sweep};
inline constexpr Family buffer_state{"buffer_state", &Settings::buffer_state};
inline constexpr std::array all{fastpath,     lwlock,       buffer_replacement, clock_sweep,
                                buffer_state, pin_tracking, allocator};
}

// A setting that only some designs have. The others refuse it.
struct SettingTerms {
    std::string_view key;
    std::string_view initial;
    std::string_view help;
    // Derives the default from the settings that come before this one in the manual.
    std::int64_t (*follows)(const Settings&) = nullptr;
    std::string_view unused = initial; // Its value under the designs that do not have it.
    std::string_view after{};          // Its place in the manual, if not after the previous one.
};

struct AnyDesignSetting : SettingTerms {
    std::string accepted;
    std::vector<std::string_view> words;
    std::function<Value(std::string_view)> value_of;

    std::string_view text_in(const Settings& settings) const;
    // As it would be if it were not given: the preset's, or derived, or `initial`.
    std::string default_in(const Settings& settings) const;

protected:
    std::string_view text_for_owner(const Settings& settings) const;
};

template <class T>
class DesignSetting : public AnyDesignSetting {
public:
    DesignSetting(const ValueType<T>& type, const SettingTerms& terms)
        : AnyDesignSetting{terms, type.accepted, type.words,
                           [type](std::string_view text) { return type.show(type.parse(text)); }},
          parse_(type.parse) {}

    // A search by name, so for constructors. Throws unless a chosen design lists this setting.
    T of(const Settings& settings) const { return parse_(text_for_owner(settings)); }

private:
    std::function<T(std::string_view)> parse_;
};

// The explorer draws the setting from 1 to `most`, so that what it sizes fills up and collides.
struct ExploredSize {
    const DesignSetting<std::int64_t>* setting;
    std::uint32_t most;
};

// Code that calls mark_reached(name). The explorer fails if `due` schedules have all missed it.
struct RarePath {
    std::string_view name;
    std::uint64_t due = 1000;
};

// What every design says of itself, whatever its family.
struct Design {
    std::string_view name;
    std::string_view help;
    int position = INT32_MAX; // In the manual's list of the family. Equals go by name.

    std::vector<const AnyDesignSetting*> settings{};
    // Keys and values, for settings whose usual defaults do not suit it.
    std::vector<std::pair<std::string_view, std::string_view>> defaults{};
    // Refuses the combinations of settings that it cannot run.
    void (*check)(const Settings&) = nullptr;

    // For the explorer. The first size should be the one that decides when it overflows.
    std::vector<ExploredSize> sizes{};
    std::vector<RarePath> paths{};
    // Names the case that the settings select, if each must reach the family's paths by itself.
    std::string (*variant)(const Settings&) = nullptr;

    // The family's common tests run once with each of these: "KEY=VALUE KEY=VALUE".
    std::vector<std::string_view> tests{""};

    bool has_setting(std::string_view key) const;
};

class Declaration {
public:
    Declaration(const Declaration&) = delete;
    Declaration& operator=(const Declaration&) = delete;
    virtual ~Declaration() = default;

    // A design of the kernel is declared twice, once on each side of the seam.
    static const std::vector<const Declaration*>& all();

    const Family family;
    const Design design;

protected:
    Declaration(const Family& its_family, Design description);
};

// `Part` is what a family asks of its designs beside that: how to make one, and its properties.
template <class Part>
struct Declared final : Declaration {
    Declared(Design description, const Part& its_part)
        : Declaration(Part::family, std::move(description)), part(its_part) {}

    const Part part;
};

// For a Part's `make`. The constructor takes all that the family passes, or nothing.
template <class Made, class Interface, class... Arguments>
std::unique_ptr<Interface> construct([[maybe_unused]] Arguments... arguments) {
    if constexpr (std::is_default_constructible_v<Made>)
        return std::make_unique<Made>();
    else
        return std::make_unique<Made>(arguments...);
}

[[noreturn]] void refuse_undeclared(const Family& family, std::string_view name);

template <class Part>
const Part& design_named(std::string_view name) {
    for (const Declaration* each : Declaration::all())
        if (each->design.name == name)
            if (const auto* declared = dynamic_cast<const Declared<Part>*>(each))
                return declared->part;
    refuse_undeclared(Part::family, name);
}

template <class Part>
const Part& chosen_design(const Settings& settings) {
    return design_named<Part>(settings.*Part::family.choice);
}

const Design& chosen_design(const Family& family, const Settings& settings);

// Both in the manual's order, and without repeats.
std::vector<const Design*> designs_of(const Family& family);
std::vector<const AnyDesignSetting*> design_settings(const Family& family);

// The names of the designs that have a setting.
std::vector<std::string_view> owners_of(const Family& family, std::string_view key);

}
