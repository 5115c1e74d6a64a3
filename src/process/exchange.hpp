#pragma once

#include <cstdio>
#include <system_error>
#include <type_traits>
#include <vector>

#include <unistd.h>

namespace pgcontend {

// A file that holds first a request to the recording process, and then its reply. Both ends are the
// same program, so plain data travels as its bytes.
class Exchange {
public:
    explicit Exchange(int descriptor) : file_(fdopen(descriptor, "r+")) {
        if (file_ == nullptr)
            throw std::system_error(errno, std::generic_category(), "memory trace");
    }
    ~Exchange() { std::fclose(file_); }
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;

    int descriptor() const { return fileno(file_); }

    template <class T>
    void put(const T& value) {
        static_assert(std::is_trivially_copyable_v<T>);
        check(std::fwrite(&value, sizeof value, 1, file_) == 1);
    }
    template <class T>
    T get() {
        T value;
        check(std::fread(&value, sizeof value, 1, file_) == 1);
        return value;
    }
    template <class T>
    void put_all(const std::vector<T>& values) {
        put(values.size());
        for (const T& value : values)
            put(value);
    }
    template <class T>
    std::vector<T> get_all() {
        std::vector<T> values(get<std::size_t>());
        for (T& value : values)
            value = get<T>();
        return values;
    }

    // Call before changing between writing and reading.
    void rewind() { check(std::fflush(file_) == 0 && std::fseek(file_, 0, SEEK_SET) == 0); }
    void clear() {
        rewind();
        check(ftruncate(descriptor(), 0) == 0);
    }

    static void check(bool succeeded) {
        if (!succeeded) throw std::runtime_error("could not record the workload's allocations");
    }

private:
    std::FILE* file_;
};

}
