#include "pgcontend/config/csv.hpp"
#include "support/catch.hpp"

namespace pgcontend {
namespace {

using Cells = std::vector<std::string>;

CsvFile csv_of(const std::string& text) {
    return parse_csv(split_lines(text, "f.csv"), "f.csv", {"a", "b"});
}

TEST_CASE("a CSV file gives the same cells however it was saved") {
    const std::string text =
        GENERATE(as<std::string>{}, "a,b\nx,1.5\n", "\xef\xbb\xbf A , B\r\nx,1.5",
                 "a;b\nx;1,5\n;\n", "a\tb\nx\t1,5\n", "a,b,\nx,1.5,\n", "a,b;;\nx,1.5;;\n;;\n",
                 "\"a\",\"b\"\n\"x\",\"1,5\"\n", "My \"runs\", a\n\na,b\n\nx,1.5\na,b\n(1 row)\n",
                 " a |  b\n---+-----\n x | 1.5\n(1 row)\nTime: 0.4 ms\n",
                 "+---+-----+\n| a |  b  |\n+---+-----+\n| x | 1.5 |\n+---+-----+\n",
                 "| a | b |\n|---|--:|\n| x | 1.5 |\n", "```csv\na,b\nx,1.5\n```\n");
    CAPTURE(text);
    const CsvFile file = csv_of(text);
    CHECK(file.columns == Cells{"a", "b"});
    REQUIRE(file.rows.size() == 1);
    CHECK(file.rows[0].cells[0] == "x");
    CHECK(file.with_decimal_point(file.rows[0].cells[1]) == "1.5");
}

TEST_CASE("a quoted cell keeps its quotes, separators and lines") {
    const CsvFile file = csv_of("a,b\n\"SELECT \"\"x\"\", '\\'\n\n--\n(2 rows)\n\",1\n,2\n");
    REQUIRE(file.rows.size() == 2);
    CHECK(file.rows[0].cells == Cells{"SELECT \"x\", '\\'\n\n--\n(2 rows)\n", "1"});
    CHECK(file.rows[0].line == 2);
    CHECK(file.rows[1].cells == Cells{"", "2"});
    CHECK(file.rows[1].line == 7);
}

TEST_CASE("a comma that may separate thousands is not taken for a decimal point") {
    CHECK(csv_of("a\tb\nx\t24,828\n").with_decimal_point("24,828") == "24,828");
    CHECK(csv_of("a\tb\n0,5\t24,828\n").with_decimal_point("24,828") == "24.828");
}

TEST_CASE("the numbers of a file decide its decimal mark, before its separator does") {
    CHECK(csv_of("a;b\nx;24,828\n").with_decimal_point("24,828") == "24.828");
    CHECK(csv_of("a;b\nx;24.828\n").with_decimal_point("24.828") == "24.828");
    CHECK(csv_of("a;b\n0.5;24,828\n").with_decimal_point("24,828") == "24,828");
    CHECK_THROWS_WITH(csv_of("a;b\n0,5;24.828\n").with_decimal_point("24.828"),
                      ContainsSubstring("in a file with decimal commas"));
}

TEST_CASE("a file whose marks could all separate thousands is known for it") {
    CHECK(csv_of("a;b\n1;21.610\n8;82.233\n").unclear_marks);
    CHECK(csv_of("a;b\n1;21,610\n").unclear_marks);
    CHECK_FALSE(csv_of("a;b\n1;21,610\n8;82,23\n").unclear_marks);
    CHECK_FALSE(csv_of("a,b\n1,21.610\n").unclear_marks);
}

TEST_CASE("a space in a column's name is an underscore") {
    CHECK(csv_of("a,b,Shared Buffers\n").find("shared_buffers") == 2U);
    CHECK(csv_of("a,b,Waits Lock Manager\n").find("waits_lockmanager") == 2U);
    CHECK(csv_of("a,b,query id,queryid\n").find("queryid") == 3U);
}

TEST_CASE("an aligned table keeps its quotes, and is refused where its cells are unclear") {
    const std::string head = " a | b\n---+---\n";
    CHECK(csv_of(head + " 1 | TABLE \"T\"\n").rows.at(0).cells == Cells{"1", "TABLE \"T\""});
    for (const char* rows : {" 1 | x || y\n", " 1 | SELECT+\n   | 2\n", " SELECT+| 1\n 2 |\n"})
        CHECK_THROWS_WITH(csv_of(head + rows),
                          ContainsSubstring("f.csv:3: a cell of this aligned"));
}

TEST_CASE("a broken CSV file is refused with its line") {
    CHECK_THROWS_WITH(csv_of(""), ContainsSubstring("f.csv:1: no header"));
    CHECK_THROWS_WITH(csv_of("\na;c\n"), ContainsSubstring("f.csv:2: the header has no column b"));
    CHECK_THROWS_WITH(csv_of("a,b,A\n"), ContainsSubstring("f.csv:1: two columns"));
    CHECK_THROWS_WITH(csv_of("a,b\n1\n"), ContainsSubstring("f.csv:2: the header has 2"));
    CHECK_THROWS_WITH(csv_of("a,b\n1,2,5\n"), ContainsSubstring("f.csv:2: the header has 2"));
    CHECK_THROWS_WITH(csv_of("a,b\n1,\"2\n3,4\n"), ContainsSubstring("f.csv:2: a quote is never"));
    CHECK_THROWS_WITH(csv_of("a,b\n1,2\"\n"), ContainsSubstring("f.csv:2: a misplaced quote"));
    CHECK_THROWS_WITH(csv_of("a,b\n" + std::string(max_csv_columns, ',')),
                      ContainsSubstring("f.csv:2: more than the limit"));
}

TEST_CASE("text that is written to a CSV file stays text") {
    CHECK(csv_text("=1+1") == "'=1+1");
    CHECK(csv_text("a,\"b\"") == "\"a,\"\"b\"\"\"");
}

}
}
