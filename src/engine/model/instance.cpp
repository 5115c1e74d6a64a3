#include "pgcontend/engine/model/instance.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

namespace pgcontend {
namespace {

constexpr std::size_t longest_instance_name = 64;

// The number in a part of a name, or `otherwise` if that part is absent.
std::uint32_t number_in(const std::ssub_match& digits, std::uint32_t otherwise = 1) {
    return digits.length() > 0 ? static_cast<std::uint32_t>(std::stoul(digits)) : otherwise;
}

Instance instance_of(const char* family, std::uint32_t vcpus, std::uint32_t threads_per_core,
                     std::uint32_t vcpus_per_socket) {
    return {family, vcpus, std::min(threads_per_core, vcpus),
            (vcpus + vcpus_per_socket - 1) / vcpus_per_socket};
}

// db.r6gd.16xlarge is a service (RDS or Aurora), a series, a generation, options that begin with
// the processor, and a size in which "xlarge" is four vCPUs.
std::optional<Instance> aws_instance(const std::string& name) {
    static const std::regex rule(
        R"((db\.)?([a-z]{1,3})(\d{1,2})([a-z]*)(?:-flex)?\.)"
        R"((?:(nano|micro|small|medium|large|metal)|([1-9]\d{0,2})?xlarge|metal-([1-9]\d{0,2})xl))");
    std::smatch part;
    const bool matches = std::regex_match(name, part, rule);
    if (name == "db.serverless" || (matches && part[5] == "metal"))
        throw InputError(fmt::format("{} does not say how many vCPUs there are; give the numbered "
                                     "size that has as many, such as r6g.16xlarge",
                                     name));
    if (!matches) return std::nullopt;

    const std::uint32_t generation = number_in(part[3]);
    const bool is_burstable = part[2] == "t";
    std::uint32_t vcpus = 4 * number_in(part[6], number_in(part[7]));
    if (part[5].matched) {
        const bool has_two =
            part[5] == "large" || (is_burstable && (generation > 2 || part[5] == "medium"));
        vcpus = has_two ? 2 : 1;
    }

    const std::string options = part[4];
    Instance instance;
    if (options.starts_with('g') || part[2] == "a")
        instance = instance_of("arm", vcpus, 1, generation >= 8 ? 96 : 64);
    else if (options.starts_with('a'))
        instance = instance_of("amd", vcpus, generation >= 7 ? 1 : 2, 96);
    else if (part[2] == "x" && generation == 2) // The x series counts its generations apart.
        instance = instance_of("intel", vcpus, 2, 64);
    else
        instance = instance_of("intel", vcpus, 2,
                               generation <= 5   ? 48
                               : generation == 6 ? 64
                               : generation == 7 ? 96
                                                 : 192);
    instance.is_managed = part[1].matched;
    return instance;
}

// Cloud SQL's db-custom-16-61440, db-perf-optimized-N-32 and db-c4a-highmem-8, and Compute Engine's
// n2d-standard-64. A series that ends in "a" is Arm's, and in "d" AMD's.
std::optional<Instance> google_instance(const std::string& name) {
    static const std::regex rule(
        R"((db-)?(?:custom(?:-n4)?|perf-optimized-n|[a-z]\d([ad]?)-(?:standard|highmem|highcpu)))"
        R"(-([1-9]\d{0,2})(?:-\d+|-lssd)?|(db-)(?:f1-micro|g1-small))");
    std::smatch part;
    if (!std::regex_match(name, part, rule)) return std::nullopt;
    const std::uint32_t vcpus = number_in(part[3]);
    Instance instance = part[2] == "a"   ? instance_of("arm", vcpus, 1, 80)
                        : part[2] == "d" ? instance_of("amd", vcpus, name[0] == 't' ? 1 : 2, 192)
                                         : instance_of("intel", vcpus, 2, 64);
    instance.is_managed = part[1].matched || part[4].matched;
    return instance;
}

// Standard_E64-32ads_v5 is a series, the vCPUs, how many of them are enabled, and features, of
// which "a" is AMD and "p" Arm. Azure's service and its virtual machines share these names. Advice
// for the service can be followed on either, so that is assumed.
std::optional<Instance> azure_instance(const std::string& name) {
    static const std::regex rule(
        R"((?:(?:gp|mo|b)_)?(?:standard_)?[bdeflm]c?([1-9]\d{0,2})(?:-([1-9]\d{0,2}))?([a-z]*))"
        R"((?:_v(\d))?)");
    std::smatch part;
    if (name.find('_') == std::string::npos || !std::regex_match(name, part, rule))
        return std::nullopt;
    const std::uint32_t vcpus = number_in(part[2], number_in(part[1]));
    const std::string features = part[3];
    Instance instance = features.starts_with('p') ? instance_of("arm", vcpus, 1, 128)
                        : features.starts_with('a')
                            ? instance_of("amd", vcpus, 2, 128)
                            : instance_of("intel", vcpus, 2, number_in(part[4]) >= 6 ? 96 : 64);
    instance.is_managed = true;
    return instance;
}

}

std::optional<Instance> find_instance(std::string_view machine) {
    const std::string name = lower_case(trimmed(machine.substr(0, machine.find(':'))));
    if (name.size() > longest_instance_name) return std::nullopt;
    for (const auto rule : {aws_instance, google_instance, azure_instance})
        if (auto instance = rule(name)) return instance;
    return std::nullopt;
}

}
