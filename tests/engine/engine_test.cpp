#include "pgcontend/config/load.hpp"
#include "pgcontend/engine/native/inspector.hpp"
#include "pgcontend/engine/native/postmaster.hpp"
#include "pgcontend/engine/single_client.hpp"
#include "pgcontend/platform/platform.hpp"
#include "pgcontend/shmem/segment.hpp"
#include "support/catch.hpp"
#include "support/segment_name.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

using namespace pgcontend;
using namespace std::chrono_literals;

namespace {

Settings settings_of(std::initializer_list<const char*> texts) {
    std::vector<Assignment> assignments;
    for (const char* text : texts)
        assignments.push_back(parse_assignment(text));
    return resolve(assignments);
}

// The exit status of a process that runs `body` and skips all destructors.
int in_child(const std::function<int()>& body) {
    const pid_t pid = fork();
    if (pid == 0) {
        try {
            _exit(body());
        } catch (...) {
            _exit(99);
        }
    }
    int status = 0;
    waitpid(pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void leave_stale(const SegmentName& stale) {
    REQUIRE(in_child([&]() -> int {
                const Segment segment(stale.name, "", 1);
                _exit(0);
            }) == 0);
}

// An engine in which a transaction takes `kernel`, plus the work at `slowdown` times its length.
Runner machine(Duration kernel, double slowdown) {
    return [=](const Settings& trial) {
        CHECK(trial.clients == 1);
        CHECK(trial.rate == 0);
        Result result;
        result.totals.groups.emplace_back().commits = 100;
        result.totals.measured =
            100 * (kernel + from_seconds(slowdown * to_seconds(trial.work_per_transaction)));
        return result;
    };
}

}

TEST_CASE("A segment is private, fully reserved, visible to a reader, and removed at the end") {
    const SegmentName name;
    {
        Segment segment(name.name, "about it", 5'000'000);
        struct stat file {};
        REQUIRE(stat(name.path.c_str(), &file) == 0);
        CHECK((file.st_mode & 0777) == 0600);
        CHECK(file.st_blocks * 512 >= 5'000'000);

        segment.body().back() = std::byte{42};
        segment.publish();
        const SegmentView view(name.name);
        CHECK(view.manifest() == "about it");
        CHECK(view.postmaster_pid() == getpid());
        REQUIRE(view.body().size() == 5'000'000);
        CHECK(view.body().back() == std::byte{42});
    }
    CHECK_FALSE(name.exists());
}

TEST_CASE("Only stale segments are removed") {
    const SegmentName live, stale, foreign, copy;
    const Segment segment(live.name, "", 1);
    std::ofstream(foreign.path) << "someone's data";
    std::ofstream(copy.path) << std::ifstream(live.path).rdbuf();
    leave_stale(stale);

    remove_stale_segments();
    CHECK_FALSE(stale.exists());
    CHECK(live.exists());
    CHECK(foreign.exists());
    CHECK(copy.exists());
    CHECK(std::ranges::count(live_segments(), live.name) == 1);
    CHECK_THROWS_WITH(SegmentView(copy.name), ContainsSubstring("stale"));
    CHECK_THROWS_WITH(Segment(live.name, "", 1), ContainsSubstring("still going"));
    CHECK_THROWS_WITH(Segment(foreign.name, "", 1), ContainsSubstring("not a segment"));
    CHECK(live.exists());
    CHECK(foreign.exists());
}

TEST_CASE("What a postmaster leaves when it dies before writing the header is removed too") {
    const SegmentName name;
    const pid_t postmaster = fork();
    REQUIRE(postmaster >= 0);
    if (postmaster == 0) {
        // The first write to any file is now fatal.
        const rlimit none{0, 0};
        setrlimit(RLIMIT_CORE, &none);
        setrlimit(RLIMIT_FSIZE, &none);
        std::signal(SIGXFSZ, SIG_DFL);
        const Segment segment(name.name, "", 1);
        _exit(0);
    }
    int status = 0;
    waitpid(postmaster, &status, 0);
    REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ));

    remove_stale_segments();
    CHECK_FALSE(name.exists());
    const std::string draft = ".pgcontend-draft." + std::to_string(postmaster) + '.';
    for (const auto& entry : std::filesystem::directory_iterator("/dev/shm"))
        CHECK_FALSE(entry.path().filename().string().starts_with(draft));
}

TEST_CASE("Of several runs that want a stale segment's name, exactly one gets it") {
    const SegmentName name;
    leave_stale(name);
    std::vector<pid_t> rivals;
    for (int i = 0; i < 8; ++i) {
        rivals.push_back(fork());
        REQUIRE(rivals.back() >= 0);
        if (rivals.back() > 0) continue;
        try {
            const Segment segment(name.name, "", 1);
            raise(SIGSTOP);
        } catch (const InputError&) {
        }
        _exit(0);
    }
    std::erase_if(rivals, [](pid_t rival) {
        int status = 0;
        return waitpid(rival, &status, WUNTRACED) != rival || !WIFSTOPPED(status);
    });
    CHECK(rivals.size() == 1);
    CHECK(name.exists());
    for (const pid_t winner : rivals) {
        kill(winner, SIGKILL);
        waitpid(winner, nullptr, 0);
    }
}

TEST_CASE("A segment that cannot be had leaves nothing behind") {
    const SegmentName name;
    CHECK_THROWS_AS(Segment(name.name, "", std::size_t{1} << 50), NoRoom);
    CHECK_FALSE(name.exists());
    CHECK_THROWS_WITH(Segment("a/b", "", 1), ContainsSubstring("invalid segment name"));
}

TEST_CASE("The inspector refuses a manifest that makes no sense") {
    const SegmentName name;
    const std::string manifest =
        GENERATE(as<std::string>{}, "", "{}", R"({"version":"0"})", std::string(100'000, '['));
    Segment segment(name.name, manifest, 4096);
    segment.publish();
    CHECK_THROWS_AS(Inspector(name.name), InputError);
}

TEST_CASE("A run counts exactly the transactions that were asked for") {
    const Result result = run_native(settings_of({"clients=3", "transactions=50", "warmup=0"}));
    CHECK(result.all_groups().commits == 150);
    CHECK_FALSE(result.interrupted);
    CHECK(result.tps() > 0);
}

TEST_CASE("When fork fails, the backends and the segment are cleaned up") {
    const SegmentName name;
    const int status = in_child([&] {
        constexpr uid_t unprivileged = 61000; // The limit does not bind root.
        const rlimit few{4, 4};
        if ((geteuid() == 0 && setuid(unprivileged) != 0) || setrlimit(RLIMIT_NPROC, &few) != 0)
            return 1;
        NativeOptions options;
        options.segment_name = name.name;
        try {
            run_native(settings_of({"clients=8"}), options);
        } catch (const std::runtime_error& error) {
            const bool childless = waitpid(-1, nullptr, WNOHANG) < 0;
            return std::string_view(error.what()).starts_with("could not fork") && childless ? 0
                                                                                             : 2;
        }
        return 3;
    });
    CHECK(status == 0);
    CHECK_FALSE(name.exists());
}

TEST_CASE("single_client_tps finds the work that the kernel's own time leaves over") {
    const Settings settings = settings_of({"single_client_tps=1000", "clients=8", "rate=5"});
    CHECK(solve_work_per_transaction(settings, machine(200us, 1)) == 800us);

    const auto on_slower_core = solve_work_per_transaction(settings, machine(200us, 1.25));
    CHECK(to_seconds(on_slower_core.value()) == Approx(640e-6).epsilon(0.015));

    CHECK_THROWS_WITH(solve_work_per_transaction(settings, machine(2ms, 1)),
                      ContainsSubstring("reaches only 500 tps"));
    CHECK_FALSE(solve_work_per_transaction(settings, [](const Settings&) {
        Result result;
        result.interrupted = true;
        return result;
    }));
}

TEST_CASE("A segment's tail takes memory only when committed, and a refusal is no signal") {
    constexpr std::size_t tail_bytes = 64 << 20;
    constexpr std::size_t wanted = 1 << 20;
    const SegmentName name;
    const Segment segment(name.name, "", 4096 + tail_bytes, {}, tail_bytes);
    const auto bytes_taken = [&] {
        struct stat file {};
        REQUIRE(stat(name.path.c_str(), &file) == 0);
        return static_cast<std::size_t>(file.st_blocks) * 512;
    };
    CHECK(bytes_taken() == Segment::alignment);

    std::byte* const last = segment.body().last(wanted).data();
    REQUIRE(commit_memory(last, wanted));
    CHECK(bytes_taken() >= Segment::alignment + wanted);
    CHECK(bytes_taken() <= 3 * Segment::alignment); // /dev/shm may give huge pages.

    // A write would now raise SIGBUS, as it does when /dev/shm is full.
    REQUIRE(truncate(name.path.c_str(), Segment::alignment) == 0);
    CHECK_FALSE(commit_memory(last, wanted));
}
