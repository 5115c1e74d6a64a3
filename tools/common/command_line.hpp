#pragma once

#include "common/program.hpp"
#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/units.hpp"

#include <memory>
#include <optional>

namespace pgcontend {

// One command's options. A name is "long" or "long,s"; values are looked up by the long one.
class CommandLine {
public:
    struct Help {
        std::string command; // "pgcontend run".
        std::string operand; // What is not an option, if anything: "CONF", or "FILE..." for many.
        std::string purpose;
        std::string examples; // They name our own files as in a checkout: conf/..., data/...
    };

    explicit CommandLine(Help help);
    ~CommandLine();

    void add_flag(const char* name, const char* meaning);
    void add_value(const char* name, const char* placeholder, const char* meaning);

    // --set KEY=VALUE, which wins over the settings file if the operand is "CONF".
    void add_settings();
    // An option that stands for --set `key`=VALUE.
    void add_setting(const char* name, const char* placeholder, const char* key,
                     const char* meaning);

    // A flag that stands for --set `key`=on.
    void add_switch(const char* name, const char* key, const char* meaning);

    // False if it has printed --help or --version, and nothing is left to do. Throws InputError.
    bool parse(const Arguments& arguments);

    bool has(std::string_view name) const { return value(name).has_value(); }
    // The last one given.
    std::optional<std::string> value(std::string_view name) const;
    // The same through `read`, whose errors then name the option.
    template <class Read>
    auto value(std::string_view name, const Read& read) const {
        using Parsed = std::optional<decltype(read(std::string()))>;
        const auto text = value(name);
        return text ? Parsed(blaming("--" + std::string(name), [&] { return read(*text); }))
                    : Parsed();
    }
    std::optional<std::int64_t> integer(std::string_view name, std::int64_t min,
                                        std::int64_t max) const;
    // All that were given, in order.
    std::vector<std::string> values(std::string_view name) const;
    // A time between reports, in seconds unless it has a unit.
    std::optional<Duration> interval(std::string_view name) const;
    std::optional<std::string> operand() const;
    const std::vector<std::string>& operands() const;

    // The settings file's, then the options' in the order given. PostgreSQL's parameters that are
    // not simulated are left out, with a warning.
    std::vector<Assignment> assignments() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}
