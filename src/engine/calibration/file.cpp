#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/engine/calibration.hpp"

#include <fmt/core.h>

namespace pgcontend {

std::string machine_file(const Calibration& calibration) {
    std::string text =
        fmt::format("# A machine file from `pgcontend calibrate`, for {}.\n",
                    calibration.processor.empty() ? "an unnamed processor" : calibration.processor);
    for (const std::string& caution : calibration.cautions)
        text += fmt::format("# Caution: {}.\n", caution);
    text += fmt::format("format = {}\n", conf_format);
    for (const auto& [key, value] : describe(calibration.machine)) {
        const auto source = calibration.sources.find(key);
        text += fmt::format("{:<34} # {}\n", key + " = " + conf_literal(to_text(value)),
                            source != calibration.sources.end() ? source->second
                                                                : "default: not measured");
    }
    return text;
}

}
