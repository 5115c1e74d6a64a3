#include "pgcontend/config/input_error.hpp"
#include "pgcontend/server/watch.hpp"

namespace pgcontend::server {

observe::Recording watch(const Watch&) {
    throw InputError("this pgcontend was built without libpq, so it cannot connect; install "
                     "libpq-dev and build with -Dlibpq=enabled, or give a folder that -o saved");
}

}
