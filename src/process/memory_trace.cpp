// The recording process: how it starts, what it is asked and what it answers.
#include "pgcontend/process/memory_trace.hpp"

#include "allocators/designs.hpp"
#include "exchange.hpp"
#include "pgcontend/process/jemalloc.hpp"
#include "recorder.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace pgcontend {
namespace {

constexpr std::string_view hidden_argument = "--be-the-memory-recorder";

enum class Reply : std::uint8_t { trace, no_jemalloc };

void answer(Exchange& exchange) {
    auto settings = exchange.get<AllocatorSettings>();
    settings.repeatable = true;
    Workload workload;
    workload.transactions.resize(exchange.get<std::size_t>());
    for (Transaction& transaction : workload.transactions)
        transaction.steps = exchange.get_all<Step>();
    exchange.clear();

    if (settings.kind == AllocatorKind::jemalloc && !is_jemalloc_loaded()) {
        exchange.put(Reply::no_jemalloc);
        return;
    }
    const MemoryTrace trace = record_here(settings, workload);
    exchange.put(Reply::trace);
    for (const TransactionTrace& each : trace.transactions) {
        exchange.put_all(each.steps);
        exchange.put(std::array{each.blocks, each.pool_hits, each.kept_bytes});
    }
}

// glibc calls this before main(), with its arguments. So whichever program can ask for a trace can
// also record one, and there is no second program to install and find.
[[gnu::constructor(101)]] void become_recorder_if_asked(int argc, char** argv) {
    if (argc != 2 || argv[1] != hidden_argument) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
        Exchange exchange(STDIN_FILENO);
        answer(exchange);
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
    if (settings.allocator == AllocatorKind::jemalloc) {
        variables.push_back("LD_PRELOAD=" + settings.jemalloc_library);
        // Takes out the clock, by which idle pages slowly go back.
        variables.emplace_back("MALLOC_CONF=dirty_decay_ms:1000000000");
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
    std::vector<std::string> arguments{"pgcontend", std::string(hidden_argument)};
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

MemoryTrace record_memory_trace(const Settings& settings, const Workload& workload) {
    Exchange exchange(memfd_create("memory trace", MFD_CLOEXEC));
    exchange.put(AllocatorSettings::of(settings));
    exchange.put(workload.transactions.size());
    for (const Transaction& transaction : workload.transactions)
        exchange.put_all(transaction.steps);
    exchange.rewind();

    run_recorder(settings, exchange);

    exchange.rewind();
    if (exchange.get<Reply>() == Reply::no_jemalloc) refuse_missing_jemalloc(settings);
    MemoryTrace trace;
    while (trace.transactions.size() < workload.transactions.size()) {
        auto steps = exchange.get_all<MemoryCost>();
        const auto [blocks, pool_hits, kept_bytes] = exchange.get<std::array<std::uint64_t, 3>>();
        trace.transactions.push_back({std::move(steps), blocks, pool_hits, kept_bytes});
    }
    return trace;
}

}
