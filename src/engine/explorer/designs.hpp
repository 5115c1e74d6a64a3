#pragma once

#include "paths.hpp"
#include "pgcontend/config/choices.hpp"
#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/settings.hpp"

namespace pgcontend::exploring {

struct TinyDesign {
    Settings settings;
    std::string name;
    std::string sizes;
    std::vector<Path> paths;
    std::uint32_t fast_path_size; // In groups, or whatever its design counts. Zero: it is fixed.
};

// Gives each seed a design, shrunk until its tables collide and run out.
class Designs {
public:
    // Throws an InputError for bad settings.
    explicit Designs(std::vector<Assignment> given);

    // Good until the next call.
    const TinyDesign& of(std::uint64_t seed);

private:
    TinyDesign draw(std::uint64_t batch) const;

    std::vector<Assignment> given_;
    std::vector<Choice> choices_ = design_choices();
    bool is_named_ = false;
    std::optional<std::uint64_t> batch_;
    TinyDesign design_;
};

}
