// Curves from real servers, to draw over the modelled ones.
#pragma once

#include "pgcontend/study/validate.hpp"
#include "series.hpp"

namespace pgcontend::report {

// Series without runs.
std::vector<Series> measured_series(const std::vector<MeasuredCurve>& curves,
                                    const std::string& file);

class RealCurves {
public:
    // It starts with the published ones.
    RealCurves();

    // A user's, which win over those.
    void add(std::vector<Series> curves);

    // Gives a modelled series the measurements of its machine, workload and design, if there are
    // any. Returns what a reader must know to compare the two, or nothing.
    std::string match(Series& series);

    // The user's curves that were given to no series.
    std::vector<Series> unmatched() const;

private:
    struct Curve {
        Series series;
        bool matched = false;
    };

    std::vector<Curve> curves_;
    std::multimap<std::string, std::size_t> by_experiment_;
};

}
