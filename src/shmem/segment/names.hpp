// Who has which name in /dev/shm.
//
// A new file is empty, and nothing in it says whose it is. So a segment begins as a draft, under a
// name that says so, and takes its own name only once it has its lock and its header. Whenever its
// postmaster is killed, what is left can be recognized and removed.
#pragma once

#include "file.hpp"

namespace pgcontend {

std::string unique_segment_name();
std::string unique_draft_name();

// Takes the name from a stale segment, if need be. False if another run removed the draft, as it
// may until the draft is locked. Throws InputError if the name is taken.
bool claim_name(SegmentFile& draft, const std::string& name);

}
