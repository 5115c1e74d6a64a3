// Signals and damage, dealt to the real programs. PGCONTEND_FAULT_SEEDS="FIRST LAST" picks the
// seeds.
#include "support/catch.hpp"
#include "support/jemalloc.hpp"
#include "support/segment_name.hpp"
#include "tools/process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>
#include <thread>

#include <fcntl.h>

using namespace pgcontend;
namespace fs = std::filesystem;

namespace {

const std::string pgcontend_path = PGCONTEND_TOOLS_DIR "/pgcontend";
const std::string stat_path = PGCONTEND_TOOLS_DIR "/pgcontend-stat";

constexpr std::array workloads{
    "workload=select ddl_share=0.05 ddl_hold=1ms",
    "workload=join partitions=20 clients=20 pool_size=2",
    "workload=count partitions=100 protocol=simple max_files_per_process=64",
    "workload=dump tables=20000 lock_table=growing",
    "workload=select partitions=10 allocator=jemalloc",
    "workload=join partitions=100 fastpath=none lock_partitions=1",
};

std::vector<unsigned> seeds() {
    const char* chosen = std::getenv("PGCONTEND_FAULT_SEEDS");
    std::istringstream range(chosen != nullptr ? chosen : "0 11");
    unsigned first = 0, last = 0;
    REQUIRE((range >> first >> last && first <= last));
    std::vector<unsigned> all;
    while (first <= last)
        all.push_back(first++);
    return all;
}

std::string contents(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

struct Dice {
    std::size_t below(std::size_t limit) { return engine() % limit; }
    void wait_up_to(std::size_t milliseconds) {
        std::this_thread::sleep_for(std::chrono::microseconds(below(milliseconds * 1000)));
    }

    std::mt19937_64 engine;
};

// A private TMPDIR and segment name. The name also marks the processes, whoever adopts them.
struct Site {
    Site() { REQUIRE(mkdtemp(folder.data()) != nullptr); }
    ~Site() { fs::remove_all(folder); }

    Process start(const std::string& settings) const {
        Words words{"TMPDIR=" + folder, pgcontend_path, "run", "--name", segment.name};
        std::istringstream all("warmup=0 clients=3 shared_buffers=4MB " + settings);
        for (std::string setting; all >> setting;)
            words.insert(words.end(), {"--set", setting});
        return {"/usr/bin/env", words};
    }

    std::vector<pid_t> processes() const {
        std::vector<pid_t> pids;
        for (const auto& entry : fs::directory_iterator("/proc")) {
            pid_t pid = 0;
            std::istringstream(entry.path().filename()) >> pid;
            if (pid > 0 &&
                contents(entry.path() / "cmdline").find(segment.name + '\0') != std::string::npos)
                pids.push_back(pid);
        }
        return pids;
    }

    std::vector<pid_t> backends_of(pid_t postmaster) const {
        if (!segment.exists()) return {}; // The janitor may still be in the group.
        std::vector<pid_t> pids = processes();
        std::erase_if(pids,
                      [&](pid_t pid) { return pid == postmaster || getpgid(pid) != postmaster; });
        return pids;
    }

    std::string folder = fs::temp_directory_path() / "pgcontend-test.XXXXXX";
    SegmentName segment;
};

ProcessOutcome inspect(const std::string& name, bool as_json) {
    Words words{name, "--all"};
    if (as_json) words.emplace_back("--json");
    ProcessOutcome outcome = Process(stat_path, words).finish();
    INFO(outcome.err);
    CHECK((outcome.status == 0 || (outcome.status == 2 && !outcome.err.empty())));
    return outcome;
}

using Image = std::vector<std::uint64_t>;

Image image_of(const std::string& path) {
    Image image(fs::file_size(path) / 8);
    std::ifstream(path).read(reinterpret_cast<char*>(image.data()), std::ssize(image) * 8);
    return image;
}

// The copy is locked as by a postmaster, or it would be refused as stale without being read.
ProcessOutcome inspect_copy(const Image& image, std::size_t bytes, bool as_json) {
    const SegmentName copy;
    const int file = open(copy.path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    REQUIRE(write(file, image.data(), bytes) == static_cast<ssize_t>(bytes));
    REQUIRE(lockf(file, F_TLOCK, -static_cast<off_t>(bytes)) == 0);
    ProcessOutcome outcome = inspect(copy.name, as_json);
    close(file);
    return outcome;
}

// Wherever a Link seems to lead, the word `field` places further on is made to lead there too.
Image with_cycles(const Image& image, std::size_t field) {
    Image damaged = image;
    for (std::size_t at = 0; at < image.size(); ++at) {
        if (image[at] % 8 != 1 || image[at] == 1) continue;
        const std::size_t target = (at * 8 + image[at] - 1) / 8 + field;
        if (target < image.size() && (image[target] % 8 == 1 || image[target] == 0))
            damaged[target] = 1 - field * 8;
    }
    return damaged;
}

// A segment frozen while its backends hold many locks in the shared table.
Image busy_image() {
    const Site site;
    Process run = site.start(std::string(workloads.back()) + " time=600 shared_buffers=1MB");
    Image image;
    REQUIRE(eventually([&] {
        if (inspect(site.segment.name, true).status != 0) return false;
        kill(-run.pid(), SIGSTOP);
        image = image_of(site.segment.path);
        kill(-run.pid(), SIGCONT);
        return inspect_copy(image, image.size() * 8, true).out.find("AccessShareLock") !=
               std::string::npos;
    }));
    kill(run.pid(), SIGINT);
    REQUIRE(run.finish().status == 0);
    return image;
}

}

TEST_CASE("Whatever is killed or stopped, and whenever, a run ends and leaves nothing", "[kills]") {
    std::size_t hits = 0;
    for (const unsigned seed : seeds()) {
        Dice dice{std::mt19937_64(seed)};
        enum Victim { backend, postmaster, group };
        const auto victim = static_cast<Victim>(seed % 3);
        const int signal = std::array{SIGKILL, SIGSTOP, SIGTERM, SIGINT}[seed % 4];
        std::string workload = workloads[dice.below(workloads.size())];
        if (workload.ends_with("jemalloc") && !can_preload_jemalloc())
            workload.erase(workload.rfind(' '));
        const std::string length = dice.below(4) == 0 ? " transactions=20" : " time=200ms";
        CAPTURE(seed, victim, signal, workload, length);

        const Site site;
        Process run = site.start(workload + length);
        const auto await = [&](const std::function<bool()>& stage) {
            REQUIRE(eventually([&] { return stage() || has_ended(run.pid()); }));
        };
        // Counting from a stage spreads the moments over the run, however slow the machine is.
        const std::size_t stage = victim == backend ? 2 + dice.below(2) : dice.below(4);
        await([&] { return !site.processes().empty(); });
        if (stage >= 1) await([&] { return site.segment.exists(); });
        if (stage >= 2) await([&] { return !site.backends_of(run.pid()).empty(); });
        dice.wait_up_to(stage == 3 ? 250 : 15);

        pid_t target = victim == group ? -run.pid() : run.pid();
        if (victim == backend) {
            const std::vector<pid_t> backends = site.backends_of(run.pid());
            target = backends.empty() ? 0 : backends[dice.below(backends.size())];
        }
        const bool landed = target != 0 && !has_ended(run.pid()) && kill(target, signal) == 0;
        inspect(site.segment.name, dice.below(2) == 0);
        bool killed = signal == SIGKILL && victim != backend;
        if (signal == SIGSTOP && victim != backend) {
            dice.wait_up_to(300);
            killed = dice.below(2) == 0;
            kill(target, killed ? SIGKILL : SIGCONT);
        }

        const ProcessOutcome outcome = run.finish();
        CAPTURE(outcome.status, outcome.err);
        if (victim == backend)
            CHECK((outcome.status == 0 || outcome.err.find("backend") != std::string::npos));
        else
            CHECK((outcome.status == 0 || outcome.status == 128 + (killed ? SIGKILL : signal)));
        CHECK(outcome.status != 2);
        CHECK(eventually([&] { return site.processes().empty(); }));
        CHECK(fs::is_empty(site.folder));
        if (killed) CHECK(site.start("transactions=1").finish().status == 0);
        CHECK_FALSE(site.segment.exists());
        std::printf("seed %u: %s, status %d\n", seed, landed ? "hit" : "too late", outcome.status);
        hits += landed ? 1 : 0;
    }
    // A signal that comes after the run has ended tests nothing.
    CHECK(hits >= seeds().size() / 4);
}

TEST_CASE("The files of a killed run go without waiting for the next run", "[files]") {
    const bool whole_group = GENERATE(false, true);
    const Site site;
    Process run = site.start("workload=count partitions=100 protocol=simple time=600");
    REQUIRE(eventually([&] { return !site.backends_of(run.pid()).empty(); }));
    REQUIRE_FALSE(fs::is_empty(site.folder));
    kill(whole_group ? -run.pid() : run.pid(), SIGKILL);
    run.finish();
    CHECK(eventually([&] { return site.processes().empty(); }));
    CHECK(fs::is_empty(site.folder));
}

TEST_CASE("pgcontend-stat reads or refuses a segment with random damage", "[damage]") {
    const Image image = busy_image();
    std::vector<std::size_t> used;
    for (std::size_t at = 0; at < image.size(); ++at)
        if (image[at] != 0) used.push_back(at);

    constexpr std::size_t front = 1024; // Words that take in the header and the manifest.
    for (const unsigned seed : seeds()) {
        CAPTURE(seed);
        Dice dice{std::mt19937_64(seed)};
        Image damaged = image;
        std::size_t bytes = image.size() * 8;
        const auto junk = [&] {
            return std::array<std::uint64_t, 4>{dice.engine(), ~0ULL, 1ULL << 63,
                                                dice.below(4096)}[dice.below(4)];
        };
        switch (seed % 5) {
        case 0:
            bytes = 1 + dice.below(bytes - 1);
            break;
        case 1:
            damaged[dice.below(seed % 2 == 0 ? 16 : 128)] ^= 1ULL << dice.below(64);
            break;
        case 2:
            std::generate(damaged.begin() + front, damaged.end(), junk);
            break;
        case 3:
            std::fill(damaged.begin() + front, damaged.end(), junk());
            break;
        default:
            for (std::size_t left = used.size() / 20; left > 0; --left)
                damaged[std::max(front, used[dice.below(used.size())])] = junk();
        }
        const int status = inspect_copy(damaged, bytes, dice.below(2) == 0).status;
        if (seed % 5 != 1) CHECK(status == (seed % 5 == 0 ? 2 : 0));
    }
}

TEST_CASE("pgcontend-stat finds its way out of lists that lead in a circle", "[damage]") {
    const Image image = busy_image();
    const std::size_t bytes = image.size() * 8;
    std::size_t longest = 0;
    for (std::size_t field = 0; field < 10; ++field)
        longest =
            std::max(longest, inspect_copy(with_cycles(image, field), bytes, true).out.size());
    // Shows that a circle was really entered.
    CHECK(longest > 2 * inspect_copy(image, bytes, true).out.size());
}
