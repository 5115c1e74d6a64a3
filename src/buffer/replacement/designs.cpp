#include "designs.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::unique_ptr<Replacement> make_replacement(const Settings& settings, BufferAccess& access) {
    switch (settings.buffer_replacement) {
    case BufferReplacement::two_locks:
        return make_two_locks(settings, access);
    case BufferReplacement::evict_lock:
        return make_evict_lock(settings, access);
    case BufferReplacement::placeholder:
        return make_placeholder(settings, access);
    case BufferReplacement::one_lock:
        break;
    }
    return make_one_lock(settings, access);
}

}
