#include "target.hpp"

#include "pgcontend/engine/model/machine.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace pgcontend {
namespace {

Machine load_text(std::string_view text) {
    static const int file = memfd_create("machine", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, text.data(), text.size(), 0) != std::ssize(text))
        throw std::runtime_error("could not write the machine file");
    return load_machine("/proc/self/fd/" + std::to_string(file));
}

}

void fuzz(std::string_view input) {
    const std::string written = machine_file(load_text(input));
    must_hold("a written machine reads back the same",
              [&] { return machine_file(load_text(written)) == written; });
}

}
