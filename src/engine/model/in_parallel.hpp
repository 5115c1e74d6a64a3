#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <vector>

namespace pgcontend {

// Calls `task` with each of 0 to count - 1, begun in that order. After an exception no more are
// begun, and it is rethrown.
template <class Task>
void in_parallel(std::size_t count, std::size_t threads, Task task) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        try {
            for (std::size_t index = next++; index < count; index = next++)
                task(index);
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> workers;
    try {
        while (workers.size() + 1 < std::min(count, threads))
            workers.push_back(std::async(std::launch::async, work));
    } catch (const std::system_error&) {
        // No more threads are to be had, so those that there are do it all.
    }
    work();
    for (std::future<void>& worker : workers)
        worker.get();
}

}
