#include "pgcontend/server/tracer.hpp"

namespace pgcontend::server {

struct Tracer::Parts {};

Tracer::Tracer(const std::vector<sql::PsqlCommand>& /*schema*/, unsigned /*release*/) {
    throw InputError("this pgcontend was built without libpq, so it cannot run SQL; install "
                     "libpq-dev and build with -Dlibpq=enabled");
}

Tracer::~Tracer() = default;

Trace Tracer::trace(const std::vector<sql::PsqlCommand>& /*commands*/) {
    return {};
}

}
