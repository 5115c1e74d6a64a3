#include "common/program.hpp"
#include "common/progress.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace pgcontend {
namespace {

// Whoever read standard output has had enough, as `head` does. That needs no message.
struct ReaderLeft : std::exception {};

// Otherwise the segment could get a closed stream's descriptor, and a log line would overwrite it.
// Read-only, so that writing to such a stream still fails.
void occupy_standard_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

// Takes the place of spdlog's %v, since any message may hold a name from a file or a server.
struct PrintableMessage : spdlog::custom_flag_formatter {
    void format(const spdlog::details::log_msg& message, const std::tm&,
                spdlog::memory_buf_t& line) override {
        line.append(printable_lines({message.payload.data(), message.payload.size()}));
    }
    std::unique_ptr<custom_flag_formatter> clone() const override {
        return std::make_unique<PrintableMessage>();
    }
};

}

int run_program(const std::string& name, int argc, char** argv,
                const std::function<ExitStatus(const Arguments&)>& body) {
    occupy_standard_streams();
    // As failed calls these are reported and cleaned up after; as signals they would not be.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    spdlog::set_default_logger(spdlog::stderr_logger_st(name));
    auto formatter = std::make_unique<spdlog::pattern_formatter>();
    formatter->add_flag<PrintableMessage>('v').set_pattern("%n: %l: %v");
    spdlog::set_formatter(std::move(formatter));
    try {
        const ProgressLine progress(name);
        return body(Arguments(argv + std::min(argc, 1), argv + argc));
    } catch (const ReaderLeft&) {
        return exit_failed;
    } catch (const InputError& error) {
        spdlog::error("{}", error.what());
        return exit_bad_input;
    } catch (const std::bad_alloc&) {
        spdlog::error("out of memory; lower the clients, shared_buffers, max_locks_per_transaction "
                      "or the number of relations, or raise ulimit -v");
        return exit_failed;
    } catch (const std::exception& error) {
        spdlog::error("{}", error.what());
        return exit_failed;
    }
}

void print(std::string_view output) {
    const std::string text = printable_lines(output);
    const ProgressPause pause;
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
        return;
    if (errno == EPIPE) throw ReaderLeft();
    throw std::system_error(errno, std::generic_category(), "could not write to standard output");
}

void inform(std::string_view message) {
    const ProgressPause pause;
    spdlog::info("{}", message);
}

void warn(std::string_view message) {
    const ProgressPause pause;
    spdlog::warn("{}", message);
}

}
