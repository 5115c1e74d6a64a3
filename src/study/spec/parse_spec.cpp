#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/text_file.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/study/spec/spec.hpp"
#include "tokens.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace pgcontend::spec {
namespace {

class SpecParser : private Tokens {
public:
    SpecParser(std::string_view text, std::string_view file) : Tokens(text, file), file_(file) {}

    Spec parse() && {
        while (accept("setup"))
            spec_.setups.push_back(block());
        if (accept("teardown")) spec_.teardown = block();
        if (!at("session"))
            refuse_next("setup, teardown or session, in that order, or # before a title");
        while (accept("session"))
            session();
        while (accept("permutation"))
            permutation();
        if (!at(Token::Kind::end))
            refuse_next(spec_.permutations.empty()
                            ? "step, teardown, session or permutation, in that order"
                            : "a step's name, or permutation");
        if (spec_.permutations.empty()) limit_interleavings();
        return std::move(spec_);
    }

private:
    bool at_name() const {
        if (!at(Token::Kind::word)) return at(Token::Kind::quoted);
        // Only in lower case are keywords reserved.
        for (const char* word : {"setup", "teardown", "session", "step", "permutation", "notices"})
            if (peek().text == word) return false;
        return true;
    }

    Token name() {
        if (!at_name()) refuse_next("a name, in double quotes unless it is a plain word");
        return take();
    }

    Query block() {
        if (!at(Token::Kind::block)) refuse_next("SQL in braces");
        const Token sql = take();
        return parse_sql(sql.text, file_, sql.line);
    }

    void session() {
        if (spec_.sessions.size() == max_sessions)
            refuse(peek().line, fmt::format("more than the limit of {} sessions", max_sessions));
        SessionScript& session = spec_.sessions.emplace_back();
        session.name = name().text;
        if (accept("setup")) session.setup = block();
        expect("step");
        do {
            session.steps.push_back(spec_.steps.size());
            step();
        } while (accept("step"));
        if (accept("teardown")) session.teardown = block();
    }

    void step() {
        const Token title = name();
        if (spec_.steps.size() == max_steps)
            refuse(title.line, fmt::format("more than the limit of {} steps", max_steps));
        if (!steps_by_name_.emplace(title.text, spec_.steps.size()).second)
            refuse(title.line,
                   fmt::format("there are two steps {}; rename one", in_quotes(title.text)));
        std::string text = peek().text;
        spec_.steps.push_back({title.text, spec_.sessions.size() - 1, std::move(text), block()});
    }

    std::size_t known_step() {
        const Token title = name();
        if (const auto known = steps_by_name_.find(title.text); known != steps_by_name_.end())
            return known->second;
        std::vector<std::string_view> names;
        for (const Step& step : spec_.steps)
            names.push_back(step.name);
        refuse(title.line, fmt::format("there is no step {}; {}", in_quotes(title.text),
                                       suggestion(title.text, names, "define it in a session")));
    }

    void permutation() {
        Permutation& turns = spec_.permutations.emplace_back();
        std::set<std::size_t> present;
        std::map<std::size_t, std::size_t> line_by_awaited_step;
        do {
            if (turns.size() == max_steps)
                refuse(peek().line, fmt::format("more than the limit of {} steps", max_steps));
            Turn& turn = turns.emplace_back(Turn{known_step(), {}});
            present.insert(turn.step);
            if (!accept("(")) continue;
            do {
                const std::size_t line = peek().line;
                const Marker& added = turn.markers.emplace_back(marker(turn.step));
                if (added.kind != Marker::Kind::once)
                    line_by_awaited_step.emplace(added.step, line);
            } while (accept(","));
            expect(")");
        } while (at_name() && (!at("permutation") || steps_by_name_.contains(peek().text)));

        for (const auto& [step, line] : line_by_awaited_step)
            if (!present.contains(step))
                refuse(line, fmt::format("a marker names {}, which is not in this permutation",
                                         in_quotes(spec_.steps[step].name)));
    }

    Marker marker(std::size_t marked) {
        if (accept("*")) return {};
        const std::size_t line = peek().line;
        const std::size_t step = known_step();
        if (spec_.steps[step].session == spec_.steps[marked].session)
            refuse(line, "a marker must name a step of another session");
        if (!accept("notices")) return {Marker::Kind::step, step};
        return {Marker::Kind::notices, step, static_cast<std::uint64_t>(take_integer())};
    }

    // The multinomial coefficient, a factor at a time.
    void limit_interleavings() const {
        std::size_t count = 1;
        std::size_t placed = 0;
        for (const SessionScript& session : spec_.sessions) {
            for (std::size_t own = 1; own <= session.steps.size(); ++own) {
                count = count * ++placed / own;
                if (count > max_permutations)
                    refuse(peek().line - 1,
                           fmt::format("the steps have more than the limit of {} interleavings; "
                                       "list the permutations to run",
                                       max_permutations));
            }
        }
    }

    std::string_view file_;
    Spec spec_;
    std::map<std::string, std::size_t> steps_by_name_;
};

Spec parse_lines(const std::vector<Line>& lines, std::string_view name) {
    std::string text;
    for (const Line& line : lines) {
        if (text.size() + line.text.size() > max_spec_bytes)
            throw InputError(fmt::format("{}:{}: the spec passes the limit of {} MB; split it",
                                         name, line.number, max_spec_bytes >> 20));
        text.append(line.text).push_back('\n');
    }
    return SpecParser(text, name).parse();
}

}

Spec parse_spec(std::string_view text, std::string_view name) {
    return parse_lines(split_lines(text, name), name);
}

Spec read_spec(const std::string& path) {
    return parse_lines(read_lines(path), path);
}

}
