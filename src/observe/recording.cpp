#include "pgcontend/observe/recording.hpp"

#include <algorithm>

namespace pgcontend::observe {

const Activity* Sample::find(Pid pid) const {
    const auto found = std::ranges::lower_bound(sessions, pid, {}, &Activity::pid);
    return found != sessions.end() && found->pid == pid ? &*found : nullptr;
}

std::string Recording::setting(const std::string& name) const {
    const auto found = settings.find(name);
    return found != settings.end() ? found->second : "";
}

}
