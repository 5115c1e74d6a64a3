// What passes between the tester and one backend. Where a warning appears in the output depends on
// when the server flushes and how far libpq reads ahead, so both are kept.
#pragma once

#include "pgcontend/platform/platform.hpp"
#include "pgcontend/platform/random.hpp"
#include "pgcontend/study/spec/sql.hpp"

#include <cmath>
#include <deque>

namespace pgcontend::spec {

struct Message {
    enum class Kind : std::uint8_t { notice, description, complete, error, ready };

    Kind kind;
    std::string text; // A completion has the rows, as printed.
};

struct Connection {
    // A statement's rows and its completion stay in the server's buffer.
    void reply(Message::Kind kind, std::string text = {}) {
        unsent.push_back({kind, std::move(text)});
        if (kind == Message::Kind::description || kind == Message::Kind::complete) return;
        arrived.insert(arrived.end(), unsent.begin(), unsent.end());
        unsent.clear();
        unsent_row_bytes = 0;
        unpark(client);
    }

    Channel client{};
    Channel server{};
    const Query* query = nullptr; // Null: disconnect.
    std::vector<Message> unsent;
    std::size_t unsent_row_bytes = 0;
    std::deque<Message> arrived;
};

// RunOptions::jitter_seed.
class Jitter {
public:
    explicit Jitter(std::uint64_t seed) : random_(seed), is_on_(seed != 0) {}

    // From 10 µs to 1 s, with each order of magnitude as likely.
    void delay() {
        if (is_on_ && random_.chance(0.5))
            sleep(Duration(std::llround(std::pow(10.0, 4 + 5 * random_.fraction()))));
    }

private:
    Random random_;
    bool is_on_;
};

}
