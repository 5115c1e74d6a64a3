// Modelled runs, in a line each.
#pragma once

#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/model/model.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "support/catch.hpp"

#include <sstream>

namespace pgcontend::model_runs {

// `words` are settings, as key=value, between spaces.
inline Curve curve(const std::string& machine, const std::string& words,
                   const std::vector<int>& client_counts) {
    Curve made{load_machine(machine), {}};
    for (const int clients : client_counts) {
        std::vector<Assignment> assignments{parse_assignment("placements=1")};
        std::istringstream stream(words + " clients=" + std::to_string(clients));
        for (std::string word; stream >> word;)
            assignments.push_back(parse_assignment(word));
        made.points.push_back(resolve(assignments));
    }
    return made;
}

inline Result run(const std::string& machine, const std::string& words, int clients) {
    return predict({curve(machine, words, {clients})}).at(0).at(0);
}

// `text` is a workload file, less its first line. Its OIDs are known unless `words` say otherwise.
inline Result run_file(const std::string& machine, const std::string& words,
                       const std::string& text) {
    Curve made = curve(machine, "first_oid=16384 " + words, {1});
    Settings& settings = made.points.front();
    if (words.find("placements") == std::string::npos) settings.origins.erase("placements");
    made.adapt = [&](Workload& workload) {
        workload = parse_workload("format 2\n" + text, "w");
        workload.work_per_transaction = settings.work_per_transaction;
    };
    return predict({made}).at(0).at(0);
}

inline bool has_note(const Result& result, const std::string& text) {
    return std::ranges::any_of(result.notes, [&](const std::string& note) {
        return note.find(text) != std::string::npos;
    });
}

}
