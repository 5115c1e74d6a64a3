#pragma once

#include "traffic.hpp"

namespace pgcontend::diagnosis {

// Whether it does work, and ran often enough to have a rate.
bool is_traffic(const Profile& profile);

// Puts `statements`, which are some of `profiles`, together into transactions. `tps` is the
// server's own count. The result points into `profiles`, and into `portions` for a statement that
// is divided.
std::vector<SeenTransaction> assemble(const std::vector<const Profile*>& statements, double tps,
                                      const Relations& relations,
                                      const std::vector<Profile>& profiles,
                                      std::list<Profile>& portions);

}
