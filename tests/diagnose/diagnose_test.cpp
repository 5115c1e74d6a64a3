#include "pgcontend/engine/model/instance.hpp"
#include "pgcontend/output/field.hpp"
#include "pgcontend/study/diagnose.hpp"
#include "pgcontend/study/report.hpp"
#include "support/catch.hpp"

#include <sstream>

using namespace pgcontend;
using namespace std::chrono_literals;
using State = observe::Activity::State;

namespace {

// Sixteen sessions take turns at one row, which each holds for 20 ms.
observe::Recording hot_row(const std::string& table = "tally") {
    observe::Recording recording;
    recording.database = "shop";
    recording.release = 18;
    recording.waits = {"", "Lock:transactionid", "IO:DataFileRead"};
    recording.statements = {{sql::glance_at("").outline},
                            {sql::glance_at("UPDATE \"" + table + "\" SET n = $1").outline, 77}};
    recording.catalog.add(server_relation(16384, "public", table));
    constexpr std::uint32_t clients = 16;
    for (std::uint32_t number = 0; number < 400; ++number) {
        observe::Sample& sample = recording.samples.emplace_back();
        sample.at = number * 7ms;
        sample.connections = clients;
        const auto turn = static_cast<std::uint32_t>(sample.at / 20ms);
        sample.commits = turn;
        for (std::uint32_t client = 0; client < clients; ++client) {
            const std::uint32_t turns_ago = (turn + clients - 1 - client) % clients;
            const bool holds = turns_ago == clients - 1;
            const Duration start = (std::int64_t{turn} - turns_ago) * 20ms;
            sample.sessions.push_back({.pid = 100 + client,
                                       .state = holds ? State::idle_in_transaction : State::active,
                                       .wait = holds ? 0U : 1U,
                                       .statement = 1,
                                       .xact_start = start,
                                       .query_start = start + 100us,
                                       .state_change = holds ? turn * 20ms : start + 100us,
                                       .has_xid = true});
        }
    }
    return recording;
}

struct Answer {
    explicit Answer(const observe::Recording& recording, const diagnosis::Request& request = {})
        : text(diagnosis::diagnose(recording, request).json) {
        std::istringstream stream(text);
        json = output::Json::read(stream, place);
    }
    output::Field operator[](std::string_view key) const { return output::Field(json, place)[key]; }

    std::string text;
    std::string place = "the test";
    output::Json json;
};

}

TEST_CASE("a cloud's name for a machine gives its processors") {
    struct Row {
        const char* name;
        const char* family;
        std::uint32_t vcpus, cores;
        bool is_managed;
    };
    for (const Row& row : {Row{"db.r6g.16xlarge", "arm", 64, 64, true},
                           {"DB.M5D.LARGE", "intel", 2, 1, true},
                           {"db.x2iedn.32xlarge", "intel", 128, 64, true},
                           {"db.t4g.micro", "arm", 2, 2, true},
                           {"r6a.xlarge", "amd", 4, 2, false},
                           {"m7a.48xlarge", "amd", 192, 192, false},
                           {"m7i-flex.2xlarge", "intel", 8, 4, false},
                           {"r7i.metal-24xl", "intel", 96, 48, false},
                           {"db-custom-16-61440", "intel", 16, 8, true},
                           {"db-perf-optimized-N-128", "intel", 128, 64, true},
                           {"db-c4a-highmem-8", "arm", 8, 8, true},
                           {"db-f1-micro", "intel", 1, 1, true},
                           {"n2d-standard-64", "amd", 64, 32, false},
                           {"Standard_D64ds_v5", "intel", 64, 32, true},
                           {"MO_Standard_E96ads_v5", "amd", 96, 48, true},
                           {"Standard_E64-32ds_v5", "intel", 32, 16, true},
                           {"Standard_B2ms", "intel", 2, 1, true}}) {
        INFO(row.name);
        const Instance instance = find_instance(row.name).value();
        CHECK(instance.family == row.family);
        CHECK(instance.is_managed == row.is_managed);
        CHECK(load_machine(row.name).threads() == row.vcpus);
        CHECK(load_machine(row.name).cores() == row.cores);
    }
    CHECK(load_machine("db.r6i.32xlarge").sockets == 2);
    CHECK(load_machine("db.r6i.large:vcpus=6").threads() == 6);
    for (const std::string& name : machine_names())
        CHECK_FALSE(find_instance(name));
    for (const char* name : {"db.serverless", "r6g.metal", "db.r6g.huge", "db.r6g.0xlarge"})
        CHECK_THROWS_AS(load_machine(name), InputError);
}

TEST_CASE("a statement is named by its verb and table, and never by a value") {
    for (const auto& [text, name] : std::initializer_list<std::pair<const char*, const char*>>{
             {"update ONLY app.issues SET a = 'x'", "UPDATE issues"},
             {"/* web */ SELECT extract(day FROM at) FROM \"Events\" e JOIN b ON true",
              "SELECT Events"},
             {"WITH j AS (SELECT id FROM q FOR UPDATE) DELETE FROM jobs USING j", "DELETE jobs"},
             {"INSERT INTO usage VALUES (1) ON CONFLICT (a) DO UPDATE SET n = 1", "INSERT usage"},
             {"SELECT touch_user(7)", "SELECT touch_user()"},
             {"BEGIN; UPDATE t SET a = 1; COMMIT", "UPDATE t"},
             {"CREATE UNIQUE INDEX CONCURRENTLY i ON orders (a)", "CREATE INDEX orders"},
             {"ALTER ROLE app PASSWORD 'secret'", "ALTER ROLE"},
             {"INSERT INTO notes VALUES ('cut short from secret", "INSERT notes"},
             {"SELECT $a$ it's cut short from secret", "SELECT"}})
        CHECK(sql::glance_at(text).outline.name() == name);

    for (const char* sum : {"n = n + 1", "a = 0, \"N\" = t.\"N\" - $1", "n = coalesce(n, 0) + 1"})
        CHECK(sql::glance_at(std::string("UPDATE t SET ") + sum).outline.accumulates);
    CHECK_FALSE(sql::glance_at("UPDATE t SET n = m + 1 WHERE id = id").outline.accumulates);

    for (const char* rest : {"WHERE id = 1 AND n >= 1", "WHERE id = 1 RETURNING n"})
        CHECK(sql::glance_at(std::string("UPDATE t SET n = n - 1 ") + rest).outline.uses_result);
    CHECK_FALSE(sql::glance_at("UPDATE t SET n = n - 1 WHERE id = 1").outline.uses_result);

    const auto one = sql::glance_at("UPDATE t SET a = 1 WHERE id = 5");
    CHECK(one.key == sql::glance_at("UPDATE t SET a = -2 WHERE id = 5").key);
    CHECK(one.key != sql::glance_at("UPDATE t SET a = 1 WHERE id = 6").key);
    CHECK(one.fingerprint == sql::glance_at("update t set a = -2 where id = $1").fingerprint);
    CHECK_FALSE(sql::glance_at("UPDATE t SET a = 1 WHERE id = $1 AND kind = 'x'").key);
}

TEST_CASE("samples of a hot row give its capacity, with no machine and no look at pg_locks") {
    const Answer answer(hot_row());
    CHECK(answer["bottleneck"].text() == "row_locks");
    CHECK(std::abs(answer["capacity_tps"].number() / 50 - 1) < 0.05);
    CHECK(answer["fitted"].items().empty());
    CHECK(answer["transactions"].items().at(0)["name"].text() == "UPDATE tally [77]");
}

TEST_CASE("a quick statement that the samples catch too often does not inflate the rate") {
    observe::Recording recording = hot_row();
    recording.waits[1] = "Lock:advisory";
    recording.statements[1] = {sql::glance_at("SELECT pg_advisory_lock(7)").outline, 77};
    recording.statements.push_back({sql::glance_at("SELECT n FROM tally").outline, 78});
    for (observe::Sample& sample : recording.samples) {
        sample.commits *= 2;
        for (observe::Activity& session : sample.sessions) {
            session.has_xid = false;
            if (session.state == State::active) continue;
            session.state = State::idle;
            if (sample.at % 20ms < 13ms) continue;
            session.statement = 2;
            session.state = State::active;
            session.xact_start = session.query_start = session.state_change = sample.at - 50us;
        }
    }
    double rate = 0;
    const Answer answer(recording);
    for (const output::Field& transaction : answer["transactions"].items())
        rate += transaction["tps"].number();
    CHECK(rate == Approx(100).epsilon(0.05));
    CHECK(answer["server"]["tps"].number() == Approx(100).epsilon(0.05));
}

TEST_CASE("a model that does not reproduce the server predicts nothing") {
    observe::Recording recording = hot_row();
    recording.waits[1] = "LWLock:BufferContent";
    const Answer answer(recording, {.machine = load_machine("intel"), .growth = {}});
    CHECK(answer["bottleneck"].text() == "unknown");
    CHECK(answer["cannot_predict"].text().find("does not reproduce") != std::string::npos);
    CHECK_FALSE(answer["capacity_tps"].exists());
    CHECK(answer["remedies"].items().empty());
}

TEST_CASE("samples read back as they were written, and damaged ones are refused") {
    const std::string text = diagnosis::write_samples(hot_row());
    CHECK(diagnosis::write_samples(diagnosis::parse_samples(text, "s")) == text);
    for (const auto& [from, to] : {std::pair{"\"format\":1", "\"format\":2"},
                                   {"[100,0,2,0,1,", "[100,0,2,0,9,"},
                                   {"[100,0,2,0,1,", "[100,0,7,0,1,"},
                                   {"\"samples\":[", "\"other\":["},
                                   {"}]}", "}"}}) {
        std::string damaged = text;
        damaged.replace(damaged.rfind(from), std::string(from).size(), to);
        CHECK_THROWS_AS(diagnosis::parse_samples(damaged, "s"), InputError);
    }
}

TEST_CASE("a table's name stays text, on the page and in the terminal") {
    const Answer answer(hot_row("<script>\x1b[2J"));
    CHECK(report::render_diagnosis_text(answer.text).find('\x1b') == std::string::npos);
    const std::string page = report::render_diagnosis_page(answer.text, [](std::string_view) {});
    CHECK(page.find("<script>") == std::string::npos);
    CHECK(page.find("&lt;script&gt;") != std::string::npos);
}
