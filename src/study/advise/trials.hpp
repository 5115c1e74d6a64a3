// Runs changes through the model, with the other work held constant.
#pragma once

#include "changes.hpp"
#include "pgcontend/engine/model/model.hpp"

namespace pgcontend::advising {

class Trials {
public:
    // `settings` has its work_per_transaction solved. With `flat_out`, clients never pause.
    // `reading` is applied to the workload before any change.
    Trials(const Question& question, const Settings& settings, Adapt reading, bool flat_out);

    const Result& baseline() const { return baseline_; }
    std::string range_over() const;

    // Throws InputError for a change that these settings do not allow.
    bool alters_anything(const Change& change) const;
    // Sets each one's gain and its range, from one run.
    void screen(const char* stage, std::vector<Change>& changes) const;
    // Widens the ranges by what is not known of the server, and adds the cost in shared memory.
    void confirm(std::vector<Change>& changes);

    // The baseline's, at each of `flush_times`. Nothing unless that time is needed and not known.
    std::optional<std::array<double, 2>> rates_by_flush_time() const;

private:
    enum class Effort : std::uint8_t { one_placement, all_placements };

    bool guesses_flush_time() const;
    void vary_oids(std::vector<Change>& changes);
    void vary_flush_time(std::vector<Change>& changes) const;
    Settings settings_with(const Change& change) const;
    Curve curve_for(const Change& change, Effort effort) const;

    const Question& question_;
    Settings settings_;
    Adapt reading_;
    bool flat_out_;
    Workload workload_;
    Result baseline_;
};

// Meant to hold the real gain four times in five. `also` are gains under other assumptions.
std::array<double, 2> gain_range_of(const Result& after, const Result& before,
                                    const std::vector<double>& also = {});

// The result of each curve's only point.
std::vector<Result> run_curves(const Question& question, const char* stage,
                               const std::vector<Curve>& curves);

}
