#include "pgcontend/config/load.hpp"
#include "pgcontend/config/no_effect.hpp"
#include "pgcontend/config/server_parameters.hpp"

#include "support/catch.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

using namespace pgcontend;
using namespace std::literals;

namespace {

using Texts = std::vector<std::string>;

class ConfFolder {
public:
    ConfFolder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }
    ~ConfFolder() { std::filesystem::remove_all(path_); }
    ConfFolder(const ConfFolder&) = delete;
    ConfFolder& operator=(const ConfFolder&) = delete;

    std::string path(const std::string& name) const { return path_ + '/' + name; }

    void write(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        std::ofstream(path(name)) << text;
    }

    Settings load(const std::string& name, Warn warn = nullptr) const {
        std::vector<Assignment> assignments = read_conf(path(name), warn);
        remove_unsimulated(assignments);
        return resolve(assignments);
    }

    Settings load_text(const std::string& text) const {
        write("a.conf", text);
        return load("a.conf");
    }

private:
    std::string path_ = "/tmp/pgcontend-conf-XXXXXX";
};

Texts without_effect(std::string_view file, const Texts& options, RunKind kind = RunKind::native) {
    std::vector<Assignment> assignments = parse_conf(split_lines(file, "a.conf"), "a.conf");
    for (const std::string& option : options)
        assignments.push_back(parse_assignment(option));
    return settings_without_effect(resolve(assignments), kind);
}

}

TEST_CASE("A server's other parameters are named in one line, and leave no trace") {
    std::vector<Assignment> assignments = parse_conf(
        split_lines("port = 1\nDateStyle = 'iso, mdy'\nmax_connections = 7\nfsync off\nport = 2\n"
                    "pg_stat_statements.max = 5\nsearch_path = '\"$user\", public'\n"
                    "app.größe = ''\nwork_mem = 4MB",
                    "a.conf"),
        "a.conf");
    CHECK_THROWS_WITH(resolve(assignments), ContainsSubstring("\"port\" is not simulated"));
    CHECK(remove_unsimulated(assignments) ==
          "not simulated, and so without effect: work_mem, app.größe, search_path, "
          "pg_stat_statements.max, port and 2 more of PostgreSQL's parameters");
    CHECK(given_keys(resolve(assignments)) == "max_connections");
    CHECK(remove_unsimulated(assignments) == std::nullopt);
    for (const NamedValue& setting : describe({}))
        CHECK_FALSE(is_unsimulated(setting.key));
}

TEST_CASE_METHOD(ConfFolder, "A misspelt key is refused in one short line") {
    const auto refuses = [&](const std::string& key, const std::string& remedy) {
        CHECK_THROWS_WITH(load_text("port = 1\n" + key + " = 1"),
                          fmt::format("{}:2: unknown key \"{}\"; {}", path("a.conf"), key, remedy));
    };
    refuses("work_men", "did you mean \"work_mem\"?");
    refuses("max_conections", "did you mean \"max_connections\"?");
    refuses("inclde_dir", "did you mean \"include_dir\"?");
    refuses("zzzzzz", "remove it, or put # before a title");
    refuses("1.5", "remove it, or put # before a title");
}

TEST_CASE_METHOD(ConfFolder, "Only a server's file has its numbers read as PostgreSQL reads them") {
    const std::string numbers = "max_connections 010\nlock_timeout 1500us\nshared_buffers 132kB\n";
    for (const char* ours : {"", "format 1\nport 1\n"}) {
        const Settings settings = load_text(ours + numbers);
        CHECK(settings.max_connections == 10);
        CHECK(settings.lock_timeout == 1500us);
        CHECK(settings.shared_buffers == 17);
    }
    write("numbers.conf", numbers);
    for (const std::string& servers : {"port 1\n" + numbers, "include 'numbers.conf'"s}) {
        const Settings settings = load_text(servers);
        CHECK(settings.max_connections == 8);
        CHECK(settings.lock_timeout == 2ms);
        CHECK(settings.shared_buffers == 16);
    }
    CHECK(load_text("port 1\nclients 010\nddl_hold 1500us").clients == 10);
    for (const char* line : {"lock_timeout -1", "max_connections 1e99", "max_connections ''",
                             "max_connections 5MB", "shared_buffers .e"})
        CHECK_THROWS_WITH(load_text("port 1\n"s + line), ContainsSubstring("a.conf:2: "));
}

TEST_CASE_METHOD(ConfFolder, "An included file stands in its line's place, with its own paths") {
    write("sub/b.conf", "clients 2\nscale 2\nworkload_file w\nINCLUDE = '../c.conf'");
    write("c.conf", "keys 3");
    const Settings settings =
        load_text("clients 1\ninclude 'sub/b.conf'\ninclude_if_exists 'none'\nscale 4");
    CHECK(settings.clients == 2);
    CHECK(settings.scale == 4);
    CHECK(settings.workload_file == path("sub/w"));
    CHECK(settings.origins.at("keys") == path("c.conf:1"));
}

TEST_CASE_METHOD(ConfFolder, "A bad include is refused at its line") {
    const auto refuses = [&](const std::string& line, const std::string& reason) {
        CHECK_THROWS_WITH(load_text(line),
                          ContainsSubstring(".conf:1: ") && ContainsSubstring(reason));
    };
    write("back.conf", "include_dir '.'");
    refuses("include 'none'", "cannot read the file");
    refuses("include_dir 'none'", "cannot read the directory");
    refuses("include_dir ' '", "names nothing");
    refuses("include 'a.conf'", "would include itself");
    refuses("include 'back.conf'", "would include itself");
}

TEST_CASE_METHOD(ConfFolder, "Includes nest 10 deep, and cannot multiply without end") {
    const auto nest = [&](int depth, int times) {
        for (int level = 0; level < depth; ++level) {
            std::string text;
            for (int time = 0; time < times; ++time)
                text += fmt::format("include '{}'\n", level + 1);
            write(std::to_string(level), text);
        }
        write(std::to_string(depth), "clients 5");
        return load("0");
    };
    CHECK(nest(10, 1).clients == 5);
    CHECK_THROWS_WITH(nest(11, 1), ContainsSubstring("more than 10 deep"));
    CHECK_THROWS_WITH(nest(10, 10), ContainsSubstring("limit of 10000 files"));
}

TEST_CASE_METHOD(ConfFolder, "postgresql.conf brings its data directory's settings and release") {
    write("etc/postgresql.conf", "data_directory '" + path("data") + "'\nmax_connections 5");
    const Warn refuse = [](std::string_view line) { throw std::runtime_error(std::string(line)); };
    CHECK_THROWS_WITH(load("etc/postgresql.conf", refuse), ContainsSubstring("ALTER SYSTEM"));

    write("data/postgresql.auto.conf", "max_connections = '6'");
    write("data/PG_VERSION", "16\n");
    const Settings settings = load("etc/postgresql.conf", refuse);
    CHECK(settings.max_connections == 6);
    CHECK(settings.design == "pg16");
    CHECK(load_text("design pg19\ninclude 'etc/postgresql.conf'").design == "pg19");
}

TEST_CASE("A setting that has no effect is named, with the reason") {
    CHECK(without_effect("workload dump\nindexes 3\npartitions 0\nscale 2", {}) ==
          Texts{"without effect under workload = dump: indexes, scale"});
    CHECK(without_effect("workload star\ntables 5", {"workload_file=w"}) ==
          Texts{"without effect on a workload file: tables, workload"});
    CHECK(without_effect("plan_cache_mode force_generic_plan\nddl_hold 1s", {}) ==
          Texts{"without effect under protocol = simple: plan_cache_mode",
                "without effect under ddl_share = 0: ddl_hold"});
    CHECK(without_effect("autovacuum_max_workers 9\nautovacuum_worker_slots 9", {}) ==
          Texts{"without effect under design = pg18: autovacuum_max_workers"});
    CHECK(without_effect("placements 5\nwarmup 1", {}, RunKind::modelled).empty());
    CHECK(without_effect("placements 5\nwarmup 1", {}, RunKind::rehearsal) ==
          Texts{"without effect on a rehearsal: warmup, placements"});
}

TEST_CASE("What capture recorded beside a workload file is not named, unless it is overridden") {
    const std::string captured = "workload_file w\nprotocol prepared\nplan_cache_mode auto\n"
                                 "autovacuum_max_workers 3\nmax_files_per_process 1000";
    CHECK(without_effect(captured, {}, RunKind::rehearsal).empty());
    CHECK(without_effect(captured, {"protocol=simple"}).size() == 1);
    CHECK(without_effect("", {"workload_file=w", "protocol=simple"}).size() == 1);
}
