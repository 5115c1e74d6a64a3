#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include "support/catch.hpp"

#include <unistd.h>

#include <random>

using namespace pgcontend;
using namespace std::literals;

namespace {

std::vector<std::string> texts(std::string_view bytes) {
    std::vector<std::string> found;
    for (const Line& line : split_lines(bytes, "f")) {
        found.push_back(line.text);
        CHECK(line.number == found.size());
    }
    return found;
}

std::vector<Assignment> conf(std::string_view text) {
    return parse_conf(split_lines(text, "f"), "f");
}

}

TEST_CASE("Line ends and encodings do not change a file's lines") {
    const std::vector<std::string> clean{"a", "", "é"};
    for (const std::string_view bytes : {
             "a\n\né\n"sv,
             "a\n\né"sv,
             "a\r\n\r\né\r\n"sv,
             "a\r\ré\r"sv,
             "\357\273\277a\n\n\357\273\277é\n"sv,
             "\377\376a\0\r\0\n\0\n\0\351\0"sv,
             "\376\377\0a\0\n\0\n\0\351"sv,
             "\377\376\0\0a\0\0\0\n\0\0\0\n\0\0\0\351\0\0\0"sv,
         })
        CHECK(texts(bytes) == clean);
    CHECK(texts("caf\351").at(0) == "caf\351");        // With no mark, as in a path, bytes stay.
    CHECK(texts("\377\376a\0b"sv).at(0) == "a\uFFFD"); // What was cut short is not dropped.
    CHECK(texts("").empty());
    CHECK(texts("\377\376").empty());
}

TEST_CASE("What is not a text file is refused with the cause") {
    CHECK_THROWS_WITH(texts("a\nb\0c"sv), ContainsSubstring("f:2: NUL byte"));
    CHECK_THROWS_WITH(texts("a\0b\0"sv), ContainsSubstring("UTF-16 without a byte order mark"));
    CHECK_THROWS_WITH(read_lines(PGCONTEND_SOURCE_DIR), ContainsSubstring("Is a directory"));
    CHECK_THROWS_WITH(read_lines(PGCONTEND_SOURCE_DIR "/absent"),
                      ContainsSubstring("No such file"));
    CHECK_THROWS_WITH(read_lines("/dev/zero"), ContainsSubstring("limit of 256MB"));
}

TEST_CASE("A pipe reads like a file") {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(write(ends[1], "a\nb\n", 4) == 4);
    close(ends[1]);
    const auto lines = read_lines("/dev/fd/" + std::to_string(ends[0]));
    close(ends[0]);
    REQUIRE(lines.size() == 2);
    CHECK(lines[1].text == "b");
}

TEST_CASE("A relative path starts from the file that holds it, unless that is a pipe") {
    CHECK(path_beside("/dev/shm/runs.csv", "mine.conf") == "/dev/shm/mine.conf");
    CHECK(path_beside("runs.csv", "mine.conf") == "mine.conf");
    CHECK(path_beside("a/runs.csv", "/mine.conf") == "/mine.conf");
    CHECK(path_beside("/dev/fd/63", "mine.conf") == "mine.conf");
}

TEST_CASE("Times and sizes take PostgreSQL's units") {
    CHECK(parse_duration("250us", 1s) == 250us);
    CHECK(parse_duration(" 1.5 S ", 1ms) == 1500ms);
    CHECK(parse_duration("2min", 1ms) == 120s);
    CHECK(parse_duration("1d", 1ms) == 24h);
    CHECK(parse_duration(".1", 1s) == 100ms);
    CHECK(parse_duration("1e3", 1ms) == 1s);
    CHECK(parse_bytes("128mb") == 128U << 20);
    CHECK(parse_bytes("0.5 GB") == 512U << 20);
    CHECK(parse_bytes("16", page_bytes) == 128U << 10);
    CHECK(format_duration(1500ms) == "1500ms");
    CHECK(format_bytes(128U << 20) == "128MB");
}

TEST_CASE("Any time or size parses back from its text") {
    std::mt19937_64 random(1);
    for (int i = 0; i < 1000; ++i) {
        const std::uint64_t amount = random() >> (1 + i % 63);
        REQUIRE(parse_bytes(format_bytes(amount), page_bytes) == amount);
        REQUIRE(parse_duration(format_duration(Duration(amount)), 1s) == Duration(amount));
    }
}

TEST_CASE("No parser takes nonsense for a number") {
    for (const char* text : {"", " ", "nan", "inf", "-inf", "1e999", "1,5", "1 2", "+-1", "0x",
                             "0x-1", "0x1.8", "0x8000000000000000", "1..2", "ten"}) {
        CAPTURE(text);
        CHECK_THROWS_AS(parse_integer(text), InputError);
        CHECK_THROWS_AS(parse_real(text), InputError);
        CHECK_THROWS_AS(parse_duration(text, 1s), InputError);
        CHECK_THROWS_AS(parse_bytes(text), InputError);
    }
    CHECK_THROWS_WITH(parse_duration("5MB", 1s),
                      ContainsSubstring("use ns, us, ms, s, min, h or d"));
    CHECK_THROWS_WITH(parse_duration("-1s", 1s), ContainsSubstring("negative"));
    CHECK_THROWS_WITH(parse_duration("106752d", 1s), ContainsSubstring("too large"));
    CHECK_THROWS_WITH(parse_duration("0.1ns", 1s), ContainsSubstring("too small"));
    CHECK_THROWS_WITH(parse_bytes("1e30"), ContainsSubstring("too large"));
}

TEST_CASE("Whole numbers are exact to 64 bits") {
    CHECK(parse_integer("9223372036854775807") == INT64_MAX);
    CHECK(parse_integer("+1e6") == 1'000'000);
    CHECK(parse_integer("-8.0") == -8);
    CHECK_THROWS_AS(parse_integer("9223372036854775808"), InputError);
    CHECK_THROWS_AS(parse_integer("1.5"), InputError);
}

TEST_CASE("A share is a fraction or a percentage") {
    CHECK(parse_share("0.25") == 0.25);
    CHECK(parse_share(" 25 %") == 0.25);
    for (const char* text : {"25", "-1%", "101%", "0.5ms", "%"})
        CHECK_THROWS_AS(parse_share(text), InputError);
}

TEST_CASE("Hexadecimal numbers and short Booleans mean what they do to PostgreSQL") {
    CHECK(parse_integer("0x40") == 64);
    CHECK(parse_integer("-0XfF") == -255);
    CHECK(parse_duration("0x1d", 1ms) == 29ms);
    CHECK(parse_bytes("0x10MB") == 16U << 20);
    for (const char* text : {"t", "TRU", "y"})
        CHECK(parse_bool(text));
    for (const char* text : {"f", "of", "N"})
        CHECK_FALSE(parse_bool(text));
    for (const char* text : {"", "o", "truth"})
        CHECK_THROWS_AS(parse_bool(text), InputError);
}

TEST_CASE("A point that may separate thousands is not dropped from a whole number") {
    CHECK_THROWS_WITH(parse_integer("20.000"), ContainsSubstring("may separate thousands"));
    CHECK(parse_integer("2000.000") == 2000);
    CHECK(parse_integer("0.000") == 0);
}

TEST_CASE("A lock mode may be spelt as in a file, in SQL or in pg_locks") {
    for (const LockMode mode : all_lock_modes) {
        CHECK(parse_lock_mode(name(mode)) == mode);
        CHECK(parse_lock_mode(format_lock_mode(mode)) == mode);
    }
    CHECK(parse_lock_mode("SHARE ROW EXCLUSIVE") == LockMode::share_row_exclusive);
    CHECK_THROWS_WITH(parse_lock_mode("shared"), ContainsSubstring("or access_exclusive"));
}

TEST_CASE("Only a close word is suggested") {
    const std::vector<std::string_view> words{"time", "clients", "max_locks_per_transaction"};
    CHECK(nearest("Cleints", words).value() == "clients");
    CHECK(nearest("max_locks", words).value() == "max_locks_per_transaction");
    CHECK_FALSE(nearest("work_mem", words));
}

TEST_CASE("A file has postgresql.conf's syntax") {
    const std::vector<Assignment> expected{
        {"a", "1", "f:3"}, {"b", "128 MB", "f:4"}, {"c_d", "it's # here", "f:6"},
        {"e", "", "f:7"},  {"f", "x'y", "f:8"},    {"g", "On", "f:9"},
    };
    CHECK(conf("# title\nFormat = 1\nA=1\n\tb 128 MB # why\n\nc-d = 'it''s # here' # why\n"
               "e = ''\nf 'x\\'y'\ng = \"On\"") == expected);
}

TEST_CASE("A semicolon may end a setting, but not join two") {
    CHECK(conf("a = 4;\nb = 'x;' ; # why\nc = 1 s ;") == conf("a = 4\nb = 'x;'\nc = 1 s"));
    CHECK_THROWS_WITH(conf("a = 4; b = 2"), ContainsSubstring("f:1: a semicolon joins two"));
    CHECK_THROWS_WITH(conf("a = ;"), ContainsSubstring("f:1: \"a\" has no value"));
}

TEST_CASE("A bad line is refused with its place") {
    CHECK_THROWS_WITH(conf("\na = # none"), ContainsSubstring("f:2: \"a\" has no value"));
    CHECK_THROWS_WITH(conf("a = 'x"), ContainsSubstring("f:1: the value of \"a\" has no closing"));
    CHECK_THROWS_WITH(conf("a = 'x' y"), ContainsSubstring("f:1: \"y\" follows"));
    CHECK_THROWS_WITH(conf("a: 1"), ContainsSubstring("write key = value"));
    CHECK_THROWS_WITH(conf("format = 2\n[new]"), ContainsSubstring("f:1: format 2 is newer"));
    CHECK_THROWS_WITH(parse_assignment("clients"), ContainsSubstring("write KEY=VALUE"));
}

TEST_CASE("Any value survives being written to a file") {
    constexpr std::string_view alphabet = "an'\"\\# =\n\r\t";
    std::mt19937 random(1);
    for (int i = 0; i < 1000; ++i) {
        std::string value(random() % 6, ' ');
        for (char& c : value)
            c = alphabet[random() % alphabet.size()];
        REQUIRE(conf("key = " + conf_literal(value)).at(0).value == value);
    }
}
