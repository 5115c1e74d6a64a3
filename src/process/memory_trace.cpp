// The recording process: how it starts, what it is asked and what it answers.
#include "pgcontend/process/memory_trace.hpp"

#include "exchange.hpp"
#include "pgcontend/config/load.hpp"
#include "recorder.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <system_error>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pgcontend {
namespace {

constexpr std::string_view hidden_argument = "--be-the-memory-recorder";

enum class Reply : std::uint8_t { trace, no_library };

void answer(const Settings& settings, Exchange& exchange) {
    Workload workload;
    workload.transactions.resize(exchange.get<std::size_t>());
    for (Transaction& transaction : workload.transactions)
        transaction.steps = exchange.get_all<Step>();
    exchange.clear();

    if (missing_library(settings)) {
        exchange.put(Reply::no_library);
        return;
    }
    const MemoryTrace trace = record_here(settings, workload);
    exchange.put(Reply::trace);
    for (const TransactionTrace& each : trace.transactions) {
        exchange.put_all(each.steps);
        exchange.put(std::array{each.blocks, each.pool_hits, each.kept_bytes});
    }
}

// After the hidden argument come the allocator's settings: a key, its value, and so on.
std::vector<std::string> recorder_arguments(const Settings& settings) {
    std::vector<std::string> words{"pgcontend", std::string(hidden_argument), "allocator",
                                   settings.allocator};
    for (const AnyDesignSetting* setting : chosen_design(families::allocator, settings).settings)
        words.insert(words.end(),
                     {std::string(setting->key), setting_text(settings, setting->key)});
    return words;
}

[[noreturn]] void be_the_recorder(int argc, char** argv) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
        std::vector<Assignment> assignments;
        for (int key = 2; key + 1 < argc; key += 2)
            assignments.push_back({argv[key], argv[key + 1], "the memory recorder"});
        const Settings settings = resolve(assignments);
        // What jemalloc does depends on all that its thread has allocated before, so a preloaded
        // allocator gets a new one. glibc has its real heap only in the main thread.
        const bool is_preloaded = chosen_design<AllocatorDesign>(settings).preload.has_value();
        std::async(is_preloaded ? std::launch::async : std::launch::deferred, [&] {
            Exchange exchange(STDIN_FILENO);
            answer(settings, exchange);
        }).get();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "pgcontend: %s\n", error.what());
        _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

// Nothing is inherited that could tune malloc.
std::vector<std::string> recorder_environment(const Settings& settings) {
    std::vector<std::string> variables;
    if (const char* path = std::getenv("LD_LIBRARY_PATH"))
        variables.push_back(std::string("LD_LIBRARY_PATH=") + path);
    if (const std::optional<Preload>& preload = chosen_design<AllocatorDesign>(settings).preload) {
        variables.push_back("LD_PRELOAD=" + preload->library->of(settings));
        if (!preload->repeatably.empty()) variables.emplace_back(preload->repeatably);
    }
    return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

void run_recorder(const Settings& settings, const Exchange& exchange) {
    std::vector<std::string> arguments = recorder_arguments(settings);
    std::vector<std::string> environment = recorder_environment(settings);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, exchange.descriptor(), STDIN_FILENO);
    pid_t pid = 0;
    const int error = posix_spawn(&pid, "/proc/self/exe", &actions, nullptr,
                                  pointers_to(arguments).data(), pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::system_error(error, std::generic_category(),
                                "could not start the memory recorder");

    int status = 0; // Stays so if SIGCHLD is ignored; then a failure shows as a short reply.
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    Exchange::check(status == 0);
}

}

// The linker's --wrap=main puts this before main(), by when the allocators have been declared. So
// whichever program can ask for a trace can also record one, and there is no second program to
// install and find.
int real_main(int argc, char** argv) asm("__real_main");
int wrapped_main(int argc, char** argv) asm("__wrap_main");

int wrapped_main(int argc, char** argv) {
    if (argc > 1 && argv[1] == hidden_argument) be_the_recorder(argc, argv);
    return real_main(argc, argv);
}

MemoryTrace record_memory_trace(const Settings& settings, const Workload& workload) {
    Exchange exchange(memfd_create("memory trace", MFD_CLOEXEC));
    exchange.put(workload.transactions.size());
    for (const Transaction& transaction : workload.transactions)
        exchange.put_all(transaction.steps);
    exchange.rewind();

    run_recorder(settings, exchange);

    exchange.rewind();
    if (exchange.get<Reply>() == Reply::no_library) refuse_missing_library(settings);
    MemoryTrace trace;
    while (trace.transactions.size() < workload.transactions.size()) {
        auto steps = exchange.get_all<MemoryCost>();
        const auto [blocks, pool_hits, kept_bytes] = exchange.get<std::array<std::uint64_t, 3>>();
        trace.transactions.push_back({std::move(steps), blocks, pool_hits, kept_bytes});
    }
    return trace;
}

}
