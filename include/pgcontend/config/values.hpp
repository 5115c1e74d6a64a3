#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/config/units.hpp"
#include "pgcontend/config/words.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace pgcontend {

// Each parser ignores letter case and surrounding space. It throws an InputError with the cause and
// the remedy; the caller adds the place.

// "250us", "1.5 s". The units are ns, us, ms, s, min, h and d. Never negative.
Duration parse_duration(std::string_view text, Duration default_unit);

// "128MB", "0.5 GB". The units are B, kB, MB, GB and TB, each 1024 times the last.
std::uint64_t parse_bytes(std::string_view text, std::uint64_t default_unit_bytes = 1);

// "1e6", "8.0" and "0x40" are whole numbers too.
std::int64_t parse_integer(std::string_view text);
std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max);

// Always finite.
double parse_real(std::string_view text);

// "0.6" or "60%", from 0 to 1.
double parse_share(std::string_view text);

// on, off, true, false, yes, no, 1 or 0, or the start of just one of them.
bool parse_bool(std::string_view text);

// access_share, "ACCESS SHARE" or AccessShareLock.
LockMode parse_lock_mode(std::string_view text);

// Exact, in the largest unit that divides the value, as SHOW prints it: "1500ms", "128MB".
std::string format_duration(Duration time);
std::string format_bytes(std::uint64_t bytes);

// As a file spells it: "access_share".
std::string_view format_lock_mode(LockMode mode);

}
