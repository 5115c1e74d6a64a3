#pragma once

#include "pgcontend/process/allocator.hpp"

namespace pgcontend {

std::unique_ptr<Allocator> make_glibc();
std::unique_ptr<Allocator> make_tuned_glibc(const AllocatorSettings& settings);
std::unique_ptr<Allocator> make_pool(std::size_t limit, std::unique_ptr<Allocator> source);
std::unique_ptr<Allocator> make_jemalloc(bool repeatable);

bool is_jemalloc_loaded();

}
