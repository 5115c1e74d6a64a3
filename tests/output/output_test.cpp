#include "pgcontend/output/field.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/output/wording.hpp"
#include "support/catch.hpp"

#include <sstream>

using namespace pgcontend::output;

namespace {

Json read(const std::string& text) {
    std::istringstream stream(text);
    return Json::read(stream, "f:1");
}

// The second name is two wide characters, and the last row is short.
Table sample() {
    return {"Waits",
            {{"table", Column::code}, {"share", percent}, "n"},
            {{"orders", 0.125, 10}, {"注文", Json(), -3}, {"t"}}};
}

}

TEST_CASE("A document begins with its format and kind, and its members keep their order") {
    Json fields{{"z", 1}, {"a", {{"real", 2.0}, {"flag", true}}}, {"none", std::optional<int>()}};
    fields["list"].push_back("x");
    fields.update({{"z", std::vector<double>()}, {"pair", std::array{1, 2}}});
    CHECK(render_document("run", fields) ==
          R"({"format":1,"kind":"run","z":[],"a":{"real":2.0,"flag":true},"none":null,)"
          R"("list":["x"],"pair":[1,2]})"
          "\n");
}

TEST_CASE("JSON is read with its types, or refused with its place") {
    const std::string text = R"({"a":[-1,1.0,9223372036854775807,"\n",null,false,{}],"b":[]})";
    CHECK(read(text).dump() == text);
    CHECK(read("[18446744073709551615]").dump() == "[1.8446744073709552e+19]");
    CHECK_THROWS_WITH(read(R"({"a":)"), ContainsSubstring("f:1: the JSON that begins here"));
    CHECK_THROWS_WITH(read(std::string(100'000, '[') + std::string(100'000, ']')),
                      ContainsSubstring("f:1: the JSON is nested too deeply"));
}

TEST_CASE("A field names its path when it is not what was asked for") {
    const Json json = read(R"({"waits": {"x": {"share": "most"}}, "tps": 5})");
    const std::string place = "f:1";
    const Field result(json, place);
    CHECK(result["tps"].count() == 5);
    CHECK_FALSE(result["tps"]["absent"].exists());
    CHECK_THROWS_WITH(result["tps"].members(), "f:1: tps is not an object");
    CHECK_THROWS_WITH(result["waits"].members().at(0).second["share"].number(),
                      "f:1: waits.x.share is \"most\", which is not a number");
}

TEST_CASE("People get a table's figures rounded and aligned") {
    CHECK(render_text(sample(), " ") == "Waits\n"
                                        " table   share   n\n"
                                        " orders  12.5%  10\n"
                                        " 注文           -3\n"
                                        " t\n");
    CHECK(render_psql(sample()) == "Waits\n"
                                   " table  | share | n\n"
                                   "--------+-------+----\n"
                                   " orders | 12.5% | 10\n"
                                   " 注文   |       | -3\n"
                                   " t      |       |\n"
                                   "(3 rows)\n");
    CHECK(render_markdown(sample()) == "**Waits**\n\n"
                                       "| table | share | n |\n"
                                       "| --- | --: | --: |\n"
                                       "| <code>orders</code> | 12.5% | 10 |\n"
                                       "| <code>注文</code> |  | -3 |\n"
                                       "| <code>t</code> |  |  |\n");
    CHECK_THAT(render_html(sample()),
               ContainsSubstring(R"(<td class="code">orders</td><td class="number">12.5%</td>)"));
}

TEST_CASE("Programs get a table's figures whole") {
    CHECK(render_csv(sample()) == "table,share,n\norders,0.125,10\n注文,,-3\nt,,\n");
    CHECK(json_of(sample()).dump() == R"([{"table":"orders","share":0.125,"n":10},)"
                                      R"({"table":"注文","share":null,"n":-3},)"
                                      R"({"table":"t","share":null,"n":null}])");
}

TEST_CASE("A name stays text in every form of a table") {
    const Table table{"", {"name"}, {{"=<b>|[x](y),\n\x1b"}}};
    CHECK(render_text(table) == "name\n=<b>|[x](y),\\x0a\\x1b\n");
    CHECK(render_markdown(table) == "| name |\n| --- |\n| =\\<b\\>\\|\\[x\\](y),<br>\\x1b |\n");
    CHECK(render_csv(table, false) == "\"'=<b>|[x](y),\n\x1b\"\n");
    CHECK_THAT(render_html(table), ContainsSubstring(">=&lt;b&gt;|"));
}

TEST_CASE("A page's table says how many rows it leaves out") {
    Table table{"Many", {"n"}};
    for (int n = 1; n <= 1001; ++n)
        table.rows.push_back({n});
    CHECK_THAT(render_html(table), ContainsSubstring("Many: the first 1000 of 1001 rows") &&
                                       ContainsSubstring(">1000<") && !ContainsSubstring(">1001<"));
}
