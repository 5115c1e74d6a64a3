#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<Replacement> make_replacement(const Settings& settings, BufferAccess& access) {
    switch (settings.buffer_replacement) {
    case BufferReplacement::one_lock:
        break;
    }
    return make_one_lock(settings, access);
}

}
