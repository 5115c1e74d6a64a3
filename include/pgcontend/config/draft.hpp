#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

// A complete file under a temporary name, which is removed unless it is put in place. So a failure
// leaves the old file whole. Throws std::system_error.
class Draft {
public:
    Draft(std::string path, std::string_view text);
    ~Draft();
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    void put_in_place() const;

private:
    bool write(std::string_view text) const;
    [[noreturn]] void fail() const;

    std::string path_;
    std::string temporary_;
};

// Throws an InputError if no draft could replace `path`, or if that is one of `inputs`. Call it
// before the work.
void check_writable(const std::string& path, const std::vector<std::string>& inputs);

}
