#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

struct Line {
    std::string text;   // Without its line end.
    std::size_t number; // From 1.
};

inline constexpr std::size_t max_text_bytes = std::size_t{256} << 20;
inline constexpr std::size_t max_text_lines = 10'000'000;

// Every line of a file or pipe, blank ones included. Lines may end in LF, CRLF or CR. A byte order
// mark is dropped, and UTF-16 or UTF-32 that has one becomes UTF-8. Throws an InputError that names
// the file if it is unreadable, is not text, or passes a limit above.
std::vector<Line> read_lines(const std::string& path);

// The same in two steps, for a caller that must keep what a pipe gave. Errors call it `name`.
std::string read_bytes(const std::string& path);
std::vector<Line> split_lines(std::string_view text, std::string_view name);

// A `path` that stands in `file`. If relative, it starts from that file's directory or, for a pipe,
// from the working directory.
std::string path_beside(const std::string& file, const std::string& path);

}
