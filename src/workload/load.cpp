#include "builtin.hpp"

namespace pgcontend {

Workload load_workload(const Settings& settings) {
    if (!settings.workload_file.empty()) settings.refuse("workload_file", "not supported yet");
    return generator::builtin_workload(settings);
}

}
