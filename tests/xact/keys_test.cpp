#include "pgcontend/backend/transaction_keys.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/workload/lock_order.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "support/catch.hpp"

#include <cmath>

namespace pgcontend {
namespace {

Workload with_keys(const std::string& distribution, const std::string& steps = "") {
    return parse_workload("format 2\ntable t pages=1 rows=4\ndistribution d " + distribution +
                              "\ntransaction a\n" + steps + "\ngroup g\nrun a",
                          "w");
}

TEST_CASE("Each distribution draws its values as often as its formula says") {
    const auto normal = [](double x) { return std::erf(x / std::sqrt(2.0)); };
    const double outer = (normal(2) - normal(1)) / (2 * normal(2));
    const auto decay = [](int value) {
        return std::exp(-value) * (1 - std::exp(-1)) / (1 - std::exp(-4));
    };
    const std::vector<std::pair<std::string, std::vector<double>>> cases{
        {"zipf 1", {12. / 25, 6. / 25, 4. / 25, 3. / 25}},
        {"zipf 2", {144. / 205, 36. / 205, 16. / 205, 9. / 205}},
        {"gaussian 2", {outer, 0.5 - outer, 0.5 - outer, outer}},
        {"exponential 4", {decay(0), decay(1), decay(2), decay(3)}},
        {"listed 0.6 rest=2", {0.6, 0, 0.2, 0.2}},
        {"uniform", {0.25, 0.25, 0.25, 0.25}},
        {"per_client", {0, 0, 1, 0}},
    };
    for (const auto& [kind, expected] : cases) {
        const Workload workload = with_keys(kind + " values=4");
        TransactionKeys keys(workload);
        keys.client = 6;
        Random random(1);
        constexpr int draws = 40'000;
        std::vector<double> shares(4);
        for (int draw = 0; draw < draws; ++draw) {
            keys.draw({.distribution = 0}, random);
            shares.at(static_cast<std::size_t>(keys[0] * 4)) += 1.0 / draws;
        }
        for (std::size_t value = 0; value < shares.size(); ++value) {
            CAPTURE(kind, value);
            CHECK(std::abs(shares[value] - expected[value]) < 0.01);
        }
    }
}

TEST_CASE("Distinct keys differ, and sorted ones ascend") {
    const Workload workload = with_keys("zipf 2 values=2");
    TransactionKeys keys(workload);
    Random random(1);
    for (int draw = 0; draw < 100; ++draw) {
        keys.begin(0);
        keys.draw({0, 1, false}, random);
        keys.draw({0, 2, true}, random);
        keys.sort({1, 2});
        REQUIRE(keys[1] < keys[2]);
    }
}

TEST_CASE("Rows may deadlock unless their keys are sorted, or their modes cannot conflict") {
    const auto deadlocks = [](const std::string& steps) {
        return may_deadlock(with_keys("uniform values=4",
                                      "draw_key key=1 from=d\ndraw_key key=2 from=d\n" + steps));
    };
    CHECK(deadlocks("row update t key=1\nrow update t key=2"));
    CHECK(deadlocks("row lock t key=1 mode=share\nrow update t key=1"));
    CHECK(!deadlocks("sort_keys 1..2\nrow update t key=1\nrow update t key=2"));
    CHECK(!deadlocks("row lock t key=1\nrow update t key=1"));
    CHECK(!deadlocks("row lock t key=1 mode=key_share\nrow update t key=2"));
}

TEST_CASE("Every form of row step, key and size is written as it was read") {
    const Workload workload = with_keys(
        "listed \"0.5 0.25\" rest=3 values=9\nsize public \"a b\" pages=3 index_pages=2 rows=70 "
        "writes=0.5",
        "snapshot\ndraw_key key=1 from=d\ndraw_key key=2 from=d distinct\nsort_keys 1..2\n"
        "row lock t mode=share nowait key=1\nrow update t mode=update rows=2..3 count=2\n"
        "row upsert t shards=8\nrow delete t key=2\nrow insert t\nrow insert t rows=0..9 "
        "or_nothing\n"
        "row dequeue t key=3 skip_locked\nsleep 1ms idle");
    CHECK(parse_workload(write_workload(workload), "w") == workload);
}

TEST_CASE("A row step or a distribution that makes no sense is refused") {
    for (const char* step : {"row t", "row update t key=1", "row update t mode=share",
                             "row update t nowait", "row lock t nowait skip_locked",
                             "draw_key distinct", "draw_key from=e", "sort_keys 0..1"})
        CHECK_THROWS_AS(with_keys("uniform values=4", step), InputError);
    for (const char* kind : {"zipf 1", "zipf 0 values=4", "gaussian 1 values=4",
                             "listed \"0.7 0.7\"", "listed 0.5", "normal"})
        CHECK_THROWS_AS(with_keys(kind), InputError);
}

}
}
