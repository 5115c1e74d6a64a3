#pragma once

#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/named_value.hpp"
#include "pgcontend/config/settings.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

using Warn = void (*)(std::string_view message);

// A settings file, with those that it includes and, after a postgresql.conf, what ALTER SYSTEM set.
// A relative `workload_file` starts from its own file's directory. A server's parameters are among
// the result: see remove_unsimulated().
std::vector<Assignment> read_conf(const std::string& path, Warn warn = nullptr);

// The defaults of the chosen `design`, overridden by `assignments`, of which the last for each key
// wins. Throws an InputError for an unknown key, a bad value or a senseless combination.
Settings resolve(const std::vector<Assignment>& assignments);

// The settings that were given, with their origins. Resolving them gives `settings` again, but for
// what was changed directly or by fit_connections().
std::vector<Assignment> assignments_of(const Settings& settings);

// Resolves again with one more assignment, so that the defaults derived from it follow.
Settings with(const Settings& settings, std::string_view key, std::string_view value,
              std::string origin = "--set");

// Every setting's value, in the manual's order.
std::vector<NamedValue> describe(const Settings& settings);

// One setting's value, as a file would give it. The key must exist.
std::string setting_text(const Settings& settings, std::string_view key);

// The keys that were given, between spaces. Some, such as rate = 0, differ from being left unset.
std::string given_keys(const Settings& settings);

// Undoes describe() and given_keys(): resolves those of `values` that were given, or do not follow
// from the others. A work_per_transaction that was solved for yields to its single_client_tps.
Settings from_description(const std::vector<Assignment>& values, const std::string& given_keys);

// Raises max_connections to `backends` if it was not given, and refuses it if given and too small.
void fit_connections(Settings& settings, std::uint32_t backends);

// A command loads its workload for each of many runs, and a pipe gives its bytes only once. So this
// reads each workload_file once, and leaves the bytes in the settings that name it.
class WorkloadFiles {
public:
    void read_into(Settings& settings);

private:
    std::map<std::string, std::shared_ptr<const std::string>> texts_;
};

// The built-in workload's name, or the path of the workload file.
std::string workload_name(const Settings& settings);

// Every setting with its values, default and meaning: for a terminal, and for docs/settings.md.
std::string settings_help();
std::string settings_markdown();

}
