#include "pgcontend/config/text_file.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <system_error>

namespace pgcontend {
namespace {

using namespace std::string_view_literals;

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void refuse_unreadable(const std::string& path, int error) {
    throw InputError(fmt::format("{}: cannot read the file: {}; check the path",
                                 path.empty() ? "\"\"" : path, std::strerror(error)));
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

// A pipe or a terminal gives its bytes only once, yet each run of a command reads its files again.
std::string read_repeatably(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return read_bytes(path);

    static std::map<std::pair<dev_t, ino_t>, std::string> streams;
    const std::pair identity(status.st_dev, status.st_ino);
    if (const auto known = streams.find(identity); known != streams.end()) return known->second;
    std::string bytes = read_bytes(path);
    if (bytes.size() <= max_text_bytes) streams.emplace(identity, bytes);
    return bytes;
}

// The encoding that a byte order mark announces, or null for UTF-8.
const char* wide_encoding(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return "UTF-16";
    return nullptr;
}

std::string to_utf8(std::string bytes, const char* encoding, std::string_view name) {
    std::string text(bytes.size() / 2 * 3, '\0'); // Two bytes become three at most.
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();

    const iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == reinterpret_cast<iconv_t>(-1))
        throw std::system_error(errno, std::generic_category(), "iconv_open");
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);

    if (in_left != 0)
        throw InputError(fmt::format("{}: invalid {} at byte {}; save the file as UTF-8", name,
                                     encoding, bytes.size() - in_left));
    text.resize(text.size() - out_left);
    return text;
}

}

std::vector<Line> split_lines(std::string_view text, std::string_view name) {
    if (text.size() > max_text_bytes)
        throw InputError(fmt::format("{}: the file is larger than the limit of {}; check the path",
                                     name, format_bytes(max_text_bytes)));
    std::string decoded;
    if (const char* encoding = wide_encoding(text))
        text = decoded = to_utf8(std::string(text), encoding, name);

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
    return split_lines(read_repeatably(path), path);
}

std::string path_beside(const std::string& file, const std::string& path) {
    const bool is_pipe =
        file == "/dev/stdin" || file.starts_with("/dev/fd/") || file.starts_with("/proc/self/fd/");
    if (is_pipe || path.empty() || path.starts_with('/')) return path;
    return file.substr(0, file.rfind('/') + 1) + path;
}

}
