#include "tester.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

using namespace std::chrono_literals;

// A step is asked about only once it has been silent this long. Short timeouts race with it.
constexpr Duration poll_interval = 10ms;
constexpr Duration round_trip = 200us;

std::int64_t whole_seconds(Duration time) {
    return time / 1s;
}

}

Tester::Tester(const Spec& spec, Server& server, const Printer& print, Duration step_limit)
    : spec_(spec), server_(server), print_(print), step_limit_(step_limit),
      control_(spec.sessions.size()), clients_(control_ + 1) {}

void Tester::start(const Permutation& turns) {
    if (server_.refusal()) throw Stop{};
    std::string title = "\nstarting permutation:";
    for (const Turn& turn : turns)
        title += ' ' + spec_.steps[turn.step].name;
    say(title + '\n');

    const auto set_up = [this](std::size_t session, const Query& query, std::string_view what) {
        if (std::string failure = run_script(session, query, what); !failure.empty())
            throw Stop{std::move(failure)};
    };
    for (const Query& setup : spec_.setups)
        set_up(control_, setup, "setup");
    for (std::size_t session = 0; session < control_; ++session)
        set_up(session, spec_.sessions[session].setup,
               "setup of session " + spec_.sessions[session].name);
    for (const Turn& turn : turns)
        launch(turn);
}

void Tester::finish() {
    report_completions(Patience::until_done);
    if (!waiting_.empty())
        throw Stop{"failed to complete permutation due to mutually-blocking steps\n"};
    for (std::size_t session = 0; session < control_; ++session)
        print_(Stream::error, run_script(session, spec_.sessions[session].teardown,
                                         "teardown of session " + spec_.sessions[session].name));
    print_(Stream::error, run_script(control_, spec_.teardown, "teardown"));
}

void Tester::launch(const Turn& turn) {
    const Step& step = spec_.steps[turn.step];
    await_session(step.session);
    send(step.session, step.query);

    Client& client = clients_[step.session];
    client.turn = &turn;
    client.notice_targets.clear();
    bool is_shown_waiting = false;
    for (const Marker& marker : turn.markers) {
        is_shown_waiting |= marker.kind == Marker::Kind::once;
        client.notice_targets.push_back(clients_[spec_.steps[marker.step].session].notices +
                                        marker.notices);
    }

    const bool waits = is_shown_waiting || !await_reply(step.session, Patience::until_blocked) ||
                       is_held_back(client);
    say(fmt::format("step {}: {}{}\n", step.name, step.text, waits ? " <waiting ...>" : ""));
    if (!waits) read_to_end(step.session, "step " + step.name, true);
    report_completions(Patience::until_blocked);
    if (waits) waiting_.push_back(step.session);
}

// A session cannot be given a step until its last one has been reported.
void Tester::await_session(std::size_t session) {
    const Instant start = now();
    while (clients_[session].turn != nullptr) {
        if (try_to_complete(session, Patience::until_done)) std::erase(waiting_, session);
        report_completions(Patience::until_blocked);
        if (clients_[session].turn == nullptr) return;

        if (now() - start > 2 * step_limit_) {
            std::string reason = fmt::format(
                "step {} timed out after {} seconds\nactive steps are:", step_of(session).name,
                whole_seconds(now() - start));
            for (std::size_t other = 0; other < control_; ++other)
                if (clients_[other].turn != nullptr) reason += ' ' + step_of(other).name;
            throw Stop{reason + '\n'};
        }
        sleep(round_trip);
    }
}

// A completion or a notice may satisfy the marker of a step that was already passed over.
void Tester::report_completions(Patience patience) {
    for (bool again = true; again;) {
        const auto before = std::pair(waiting_.size(), notices_);
        bool has_markers = false;
        for (const std::size_t session : std::vector(waiting_)) {
            if (try_to_complete(session, patience))
                std::erase(waiting_, session);
            else
                has_markers |= !clients_[session].turn->markers.empty();
        }
        again = has_markers && before != std::pair(waiting_.size(), notices_);
    }
}

bool Tester::try_to_complete(std::size_t session, Patience patience) {
    if (!await_reply(session, patience) || is_held_back(clients_[session])) return false;
    say(fmt::format("step {}: <... completed>\n", step_of(session).name));
    read_to_end(session, "step " + step_of(session).name, true);
    return true;
}

bool Tester::await_reply(std::size_t session, Patience patience) {
    const bool polls = patience == Patience::until_blocked;
    const Instant start = now();
    bool is_cancelled = false;
    while (!has_reply(session)) {
        const Instant limit = start + (is_cancelled ? 2 : 1) * step_limit_;
        if (await_input(session, polls ? now() + poll_interval : limit)) continue;
        if (polls && server_.is_blocked(session)) return has_reply(session);
        if (now() < limit) continue;

        const std::string& name = step_of(session).name;
        const std::int64_t seconds = whole_seconds(now() - start);
        if (is_cancelled)
            throw Stop{fmt::format("step {} timed out after {} seconds\n", name, seconds)};
        say(fmt::format("isolationtester: canceling step {} after {} seconds\n", name, seconds));
        server_.backend(session).cancel();
        is_cancelled = true;
    }
    return true;
}

bool Tester::is_held_back(const Client& client) const {
    for (std::size_t index = 0; index < client.turn->markers.size(); ++index) {
        const Marker& marker = client.turn->markers[index];
        const Client& other = clients_[spec_.steps[marker.step].session];
        if (marker.kind == Marker::Kind::step && other.turn != nullptr &&
            other.turn->step == marker.step)
            return true;
        if (marker.kind == Marker::Kind::notices && other.notices < client.notice_targets[index])
            return true;
    }
    return false;
}

void Tester::send(std::size_t session, const Query& query) {
    server_.jitter.delay();
    Connection& connection = server_.backend(session).connection;
    connection.query = &query;
    unpark(connection.server);
}

// Like libpq, reads up to the start of the second reply, and prints the notices on the way.
bool Tester::has_reply(std::size_t session) {
    Client& client = clients_[session];
    for (auto& input = server_.backend(session).connection.arrived; !input.empty();
         input.pop_front()) {
        if (input.front().kind != Message::Kind::notice) {
            if (client.reply) break;
            if (input.front().kind != Message::Kind::description) client.reply = input.front();
        } else if (session != control_) {
            say(fmt::format("{}: {}\n", spec_.sessions[session].name, input.front().text));
            ++client.notices;
            ++notices_;
        }
    }
    return client.reply.has_value();
}

bool Tester::await_input(std::size_t session, Instant deadline) {
    const bool has_come = park(server_.backend(session).connection.client, deadline);
    sleep(round_trip);
    server_.jitter.delay();
    return has_come;
}

// Returns the query's error, if any. Nothing cancels this wait, so a real run could hang here.
// A step shows each statement's result, but a setup or teardown only the last.
std::string Tester::read_to_end(std::size_t session, std::string_view what, bool is_step) {
    constexpr Duration longer_than_any_timeout = 25 * 24h;
    Client& client = clients_[session];
    std::string error, rows;
    for (;;) {
        while (!has_reply(session))
            if (!await_input(session, now() + longer_than_any_timeout))
                throw Stop{fmt::format("{} waits for ever on a lock; end the transaction that "
                                       "holds it first\n",
                                       what)};
        const Message reply = *std::exchange(client.reply, std::nullopt);
        if (reply.kind == Message::Kind::ready) break;
        if (reply.kind == Message::Kind::error) error = reply.text + '\n';
        rows = error.empty() ? reply.text : "";
        if (is_step) say(rows);
    }
    client.turn = nullptr;
    say(is_step ? error : rows);
    return error;
}

// Returns the report of its failure, if it fails.
std::string Tester::run_script(std::size_t session, const Query& query, std::string_view what) {
    if (query.empty()) return {};
    send(session, query);
    const std::string error = read_to_end(session, what, false);
    return error.empty() ? error : fmt::format("{} failed: {}", what, error);
}

}
