#include "pgcontend/study/fit.hpp"

#include "rows.hpp"

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

namespace pgcontend {
namespace {

std::string as_comment(const std::string& text) {
    std::string comment;
    for (const Line& line : split_lines(text, "the fit"))
        comment += line.text.empty() ? "#\n" : "# " + line.text + '\n';
    return comment;
}

std::string errors_of(const Fit& fit) {
    std::string text =
        fmt::format("From `pgcontend calibrate --fit`, on {}.\n\n", printable(fit.fitted.file));
    if (fit.left_out)
        text +=
            fmt::format("Modelled against measured tps, with each {} left out of the fit:\n{}\n",
                        fit.leaves_out_workloads ? "workload" : "curve",
                        accuracy_table(score(*fit.left_out, Scoring::own_work)));
    Score fitted = score(fit.fitted, Scoring::own_work);
    fitted.groups.clear();
    return text + "On the points that were fitted, which is no evidence:\n" +
           accuracy_table(fitted);
}

}

std::string render_text(const Fit& fit) {
    std::string text = as_comment(errors_of(fit));
    if (fit.machines.size() == 1) {
        const auto& [machine, sources] = fit.machines.begin()->second;
        return text + machine_file(machine, sources);
    }
    for (const auto& [name, fitted] : fit.machines) {
        text += fmt::format("\n# {}\n", printable(name));
        for (const auto& [key, value] : describe(fitted.machine))
            if (const auto source = fitted.sources.find(key); source != fitted.sources.end())
                text += fmt::format("{} = {} # {}\n", key, to_text(value), source->second);
    }
    return text;
}

}
