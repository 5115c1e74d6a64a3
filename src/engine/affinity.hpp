// The CPUs on which Linux lets a process or a thread run.
#pragma once

#include <span>
#include <system_error>
#include <vector>

#include <sys/types.h>

namespace pgcontend {

using Cpu = unsigned; // Linux's number for a hardware thread.

// Those of the calling thread. Throws std::system_error.
std::vector<Cpu> allowed_cpus();

inline constexpr pid_t calling_thread = 0;
std::error_code bind_to_cpus(pid_t process, std::span<const Cpu> cpus);

}
