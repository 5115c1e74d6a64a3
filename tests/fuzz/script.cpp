#include "target.hpp"

#include "../../src/study/capture/expression.hpp"
#include "../../src/study/capture/lexer.hpp"

void pgcontend::fuzz(std::string_view input) {
    using capture::Command;
    const char mark = input.starts_with('$') ? '$' : ':';
    capture::Variables variables{{"scale", "1"}};
    std::mt19937_64 random; // NOLINT(cert-msc51-cpp): a finding must repeat.
    for (const Command& command : capture::split_commands(input, "input", mark)) {
        if (command.kind == Command::Kind::set)
            variables[command.word] = capture::evaluate(command.text, variables, random);
        std::size_t end = 0;
        for (const capture::Placeholder& placeholder : command.placeholders) {
            const std::string spelling = mark + placeholder.name;
            must_hold("placeholders come in order, each where its variable is spelt", [&] {
                return placeholder.offset >= end &&
                       command.text.compare(placeholder.offset, spelling.size(), spelling) == 0;
            });
            end = placeholder.offset + spelling.size();
        }
    }
}
