#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::output {

// A script for one SVG picture.
//
// gnuplot runs backquotes, expands macros and reads escapes in several of its strings, so no text
// goes into the script. A numbered stand-in of the same length does, and is replaced in the
// picture.
class Gnuplot {
public:
    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        script_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
    }

    // A quoted string that will show as `text`, on at most `lines` lines of `width` characters.
    std::string quote(std::string_view text, std::size_t width, std::size_t lines = 1);

    // Defines a data block of these rows, and returns its name.
    std::string data(const std::string& rows);

    std::string run(std::string_view id_prefix) const;

private:
    std::string stand_in(std::u32string_view text);
    std::string restore_texts(std::string_view picture) const;

    std::string script_;
    std::vector<std::string> texts_;
    std::size_t blocks_ = 0;
};

}
