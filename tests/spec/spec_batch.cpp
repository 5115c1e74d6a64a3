// The simulator's half of scripts/compare-specs.sh.
//   spec_batch tables|rows SEED   prints a random spec with that kind of lock
//   spec_batch check SPEC...   compares each design's output with the .out file beside each spec

#include "generator.hpp"
#include "support/designs.hpp"

#include <fmt/format.h>

#include <fstream>

using namespace pgcontend;

namespace {

// Leaves the first output that differs in a .ours file.
bool matches_everywhere(const std::string& path) {
    const std::string stem = path.substr(0, path.rfind('.'));
    std::ifstream file(stem + ".out");
    const std::string real(std::istreambuf_iterator<char>(file), {});
    const spec::Spec spec = spec::read_spec(path);
    for (const Options& design : lock_designs()) {
        const std::string ours = transcript(spec, settings_from(design));
        if (ours == real) continue;
        std::ofstream(stem + ".ours") << ours;
        fmt::print("{} differs under {}\n", path, fmt::join(design, " "));
        return false;
    }
    return true;
}

}

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && (words[0] == "tables" || words[0] == "rows")) {
        const auto write = words[0] == "rows" ? spec::random_row_spec : spec::random_table_spec;
        fmt::print("{}", write(std::stoull(words[1])));
        return 0;
    }
    if (words.size() < 2 || words[0] != "check")
        throw InputError("usage: spec_batch tables|rows SEED | check SPEC...");
    const auto differing =
        std::count_if(words.begin() + 1, words.end(), std::not_fn(matches_everywhere));
    fmt::print("{} scenarios under {} designs: {} differ\n", words.size() - 1,
               lock_designs().size(), differing);
    return differing == 0 ? 0 : 1;
} catch (const std::exception& error) {
    fmt::print(stderr, "spec_batch: {}\n", error.what());
    return 2;
}
