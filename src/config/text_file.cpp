#include "pgcontend/config/text_file.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace pgcontend {
namespace {

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void refuse_unreadable(const std::string& path, int error) {
    throw InputError(fmt::format("{}: cannot read the file: {}; check the path",
                                 path.empty() ? "\"\"" : path, std::strerror(error)));
}

}

// Stops just past the size limit, so that an endless device or pipe is refused too.
std::string read_bytes(const std::string& path) {
    const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
    if (!file) refuse_unreadable(path, errno);
    std::string bytes;
    std::array<char, 65536> block;
    while (bytes.size() <= max_text_bytes && !std::feof(file.get())) {
        const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
        if (std::ferror(file.get())) refuse_unreadable(path, errno);
        bytes.append(block.data(), count);
    }
    return bytes;
}

std::vector<Line> split_lines(std::string_view text, std::string_view name) {
    if (text.size() > max_text_bytes)
        throw InputError(fmt::format("{}: the file is larger than the limit of {}; check the path",
                                     name, format_bytes(max_text_bytes)));
    std::string decoded;
    const auto size = static_cast<std::int32_t>(text.size());
    UErrorCode status = U_ZERO_ERROR;
    if (const char* encoding = ucnv_detectUnicodeSignature(text.data(), size, nullptr, &status))
        text = icu::UnicodeString(text.data(), size, encoding).toUTF8String(decoded);

    constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
    std::vector<Line> lines;
    while (!text.empty()) {
        // Files joined with cat have marks on later lines too.
        if (text.starts_with(utf8_mark)) {
            text.remove_prefix(utf8_mark.size());
            continue;
        }
        if (lines.size() == max_text_lines)
            throw InputError(fmt::format("{}: the file has more than the limit of {} lines", name,
                                         max_text_lines));
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        if (line.find('\0') != std::string_view::npos)
            throw InputError(fmt::format("{}:{}: NUL byte: the file is binary, or UTF-16 without a "
                                         "byte order mark; save it as UTF-8 text",
                                         name, lines.size() + 1));
        lines.push_back({std::string(line), lines.size() + 1});
        text.remove_prefix(line.size());
        if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
    return lines;
}

std::vector<Line> read_lines(const std::string& path) {
    return split_lines(read_bytes(path), path);
}

std::string path_beside(const std::string& file, const std::string& path) {
    const bool is_pipe =
        file == "/dev/stdin" || file.starts_with("/dev/fd/") || file.starts_with("/proc/self/fd/");
    if (is_pipe || path.empty() || path.starts_with('/')) return path;
    return file.substr(0, file.rfind('/') + 1) + path;
}

}
