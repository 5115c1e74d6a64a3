// One step of a fit: the errors are taken to be linear in the unknowns, and minimised.
#pragma once

#include <map>
#include <vector>

namespace pgcontend {

struct Unknown {
    double value;
    double low;
    double high;
};

// An error as it is now, and its slope in each unknown that it depends on.
struct LinearError {
    double value = 0;
    std::map<std::size_t, double> slopes;
};

// The unknowns' new values: within their bounds, and within `reach` of the present ones. Large
// errors count linearly, so that one run that went wrong does not decide. What the errors leave
// open tends to the middle of its bounds.
std::vector<double> least_error(const std::vector<Unknown>& unknowns,
                                const std::vector<LinearError>& errors, double reach);

}
