#pragma once

#include "pgcontend/study/spec/run.hpp"
#include "server.hpp"

namespace pgcontend::spec {

// The client, which plays isolationtester's part.
class Tester {
public:
    // Thrown where isolationtester would exit or hang.
    struct Stop {
        std::string reason;
    };

    Tester(const Spec& spec, Server& server, const Printer& print, Duration step_limit);

    // Runs the setups, and sends each step.
    void start(const Permutation& turns);
    // Awaits the steps that are left, and runs the teardowns.
    void finish();

private:
    struct Client {
        const Turn* turn = nullptr;                // Sent, and not yet reported as completed.
        std::vector<std::uint64_t> notice_targets; // By marker of that turn.
        std::uint64_t notices = 0;
        std::optional<Message> reply; // Read, and not yet reported.
    };
    enum class Patience : std::uint8_t { until_blocked, until_done };

    void launch(const Turn& turn);
    void await_session(std::size_t session);
    void report_completions(Patience patience);
    bool try_to_complete(std::size_t session, Patience patience);
    bool await_reply(std::size_t session, Patience patience);
    bool is_held_back(const Client& client) const;

    void send(std::size_t session, const Query& query);
    bool has_reply(std::size_t session);
    bool await_input(std::size_t session, Instant deadline);
    std::string read_to_end(std::size_t session, std::string_view what, bool is_step);
    std::string run_script(std::size_t session, const Query& query, std::string_view what);

    const Step& step_of(std::size_t session) const {
        return spec_.steps[clients_[session].turn->step];
    }
    void say(std::string_view text) const { print_(Stream::output, text); }

    const Spec& spec_;
    Server& server_;
    const Printer& print_;
    Duration step_limit_;
    std::size_t control_; // The connection after the sessions'.
    std::vector<Client> clients_;
    std::vector<std::size_t> waiting_; // Sessions, in the order in which they began to wait.
    std::uint64_t notices_ = 0;
};

}
