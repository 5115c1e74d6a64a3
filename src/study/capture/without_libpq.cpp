#include "observation.hpp"
#include "pgcontend/config/input_error.hpp"

namespace pgcontend::capture {

Observations observe_server(const Request&) {
    throw InputError("this pgcontend was built without libpq, so it cannot connect; install "
                     "libpq-dev and build with -Dlibpq=enabled, or import a CSV with --locks-csv");
}

}
