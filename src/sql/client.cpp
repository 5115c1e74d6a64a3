#include "pgcontend/sql/client.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgcontend::sql {
namespace {

constexpr std::size_t max_savepoints = 1000;

// `command`'s text with what `replacement` gives for each placeholder, if it gives anything.
template <class Replacement>
std::string replaced(const Command& command, Replacement replacement) {
    std::string text;
    std::size_t copied = 0;
    for (const Placeholder& placeholder : command.placeholders)
        if (const std::optional<std::string> value = replacement(placeholder)) {
            text += command.text.substr(copied, placeholder.offset - copied) + *value;
            copied = placeholder.offset + 1 + placeholder.name.size();
        }
    return text + command.text.substr(copied);
}

bool uses_any(const Expression& expression, const std::set<std::string>& variables) {
    return std::ranges::any_of(variables,
                               [&](const std::string& name) { return expression.uses(name); });
}

}

Client::Client(const std::vector<Command>& commands, QueryMode mode, Variables definitions)
    : commands_(&commands), mode_(mode), variables_(std::move(definitions)) {
    if (!variables_.contains("client_id")) circumstantial_.insert("client_id");
    variables_.insert(
        {{"scale", "1"}, {"client_id", "0"}, {"random_seed", "1"}, {"default_seed", "1"}});
}

void Client::run(const std::function<void(const Action&)>& perform) {
    using enum Command::Kind;
    path_.clear();
    savepoints_.clear();
    in_block_ = in_pipeline_ = false;
    const std::vector<Command>& commands = *commands_;
    for (std::size_t index = 0; index < commands.size(); ++index) {
        const Command& command = commands[index];
        if (command.kind == if_) {
            index = branch_taken(index);
        } else if (command.kind == elif || command.kind == else_ || command.kind == endif) {
            while (commands[index].kind != endif)
                index = commands[index].next_branch;
        } else if (command.kind == set) {
            variables_[command.word] = blaming(
                command.place, [&] { return command.expression.evaluate(variables_, random_); });
            if (uses_any(command.expression, circumstantial_)) circumstantial_.insert(command.word);
            if (uses_any(command.expression, from_outside_)) from_outside_.insert(command.word);
        } else if (command.kind != commit || !command.text.empty() || in_block_) {
            blaming(command.place, [&] { perform(action_of(index)); });
            path_.push_back(index);
        }
    }
    if (in_pipeline_) throw InputError(commands.back().place + ": add an \\endpipeline");
}

// The \if, \elif or \else whose commands run, or else the \endif.
std::size_t Client::branch_taken(std::size_t index) {
    for (;; index = (*commands_)[index].next_branch) {
        const Command& command = (*commands_)[index];
        if (command.kind != Command::Kind::if_ && command.kind != Command::Kind::elif) return index;
        const bool holds = is_true(blaming(
            command.place, [&] { return command.expression.evaluate(variables_, random_); }));
        if (uses_any(command.expression, circumstantial_)) outcomes_[index].insert(holds);
        if (holds) return index;
    }
}

bool Client::depends_on_client_id() const {
    const std::string name = "client_id";
    return circumstantial_.contains(name) &&
           std::ranges::any_of(*commands_, [&](const Command& command) {
               return command.expression.uses(name) ||
                      std::ranges::count(command.placeholders, name, &Placeholder::name) > 0;
           });
}

bool Client::may_have_missed_a_branch() const {
    return std::ranges::any_of(outcomes_, [](const auto& each) { return each.second.size() == 1; });
}

Action Client::action_of(std::size_t index) {
    using enum Command::Kind;
    const Command& command = (*commands_)[index];
    Action action{.index = index};
    if (command.kind == sleep) {
        action.sleep =
            parse_duration(text_of(command.expression.evaluate(variables_, random_)) + command.word,
                           std::chrono::seconds(1));
        return action;
    }

    action.round_trip = !in_pipeline_ && (index == 0 || !(*commands_)[index - 1].is_joined) &&
                        (command.kind == start_pipeline || !command.text.empty());
    if (!command.is_sql()) {
        if (mode_ == QueryMode::simple)
            throw InputError("a pipeline needs -M extended or -M prepared");
        if (in_pipeline_ == (command.kind == start_pipeline))
            throw InputError(
                "each \\startpipeline needs one \\endpipeline, with any syncs between");
        in_pipeline_ = command.kind != end_pipeline;
    }
    if (in_pipeline_ && command.store) throw InputError("a pipeline cannot have \\gset or \\aset");

    if (command.kind == Command::Kind::sql)
        action.query = mode_ != QueryMode::simple && command.can_be_planned()
                           ? bound(command)
                           : Query{substituted(command)};
    if (command.kind == savepoint || command.kind == release || command.kind == rollback_to)
        action.savepoints = change_savepoints(command);
    if (command.kind == begin) in_block_ = true;

    // Outside a block, what reaches the server together is one transaction.
    const bool syncs = command.kind == sync_pipeline || (!in_pipeline_ && !command.is_joined);
    action.ends_transaction = syncs && !in_block_;
    if (command.kind == commit || command.kind == rollback) {
        in_block_ = command.chains;
        action.ends_transaction = true;
        action.savepoints.released = std::exchange(savepoints_, {}).size();
    }
    return action;
}

SavepointChange Client::change_savepoints(const Command& command) {
    if (!in_block_) throw InputError("savepoints need a transaction block; add BEGIN");
    const std::string text = substituted(command);
    const std::vector<Token> tokens = scan(text, command.place);
    const std::string name = tokens.empty() ? "" : tokens.back().name();
    if (command.kind == Command::Kind::savepoint) {
        if (savepoints_.size() == max_savepoints)
            throw InputError(fmt::format("savepoints may nest {} deep at most", max_savepoints));
        savepoints_.push_back(name);
        return {.opens = true};
    }
    const auto found = std::find(savepoints_.rbegin(), savepoints_.rend(), name);
    if (found == savepoints_.rend()) throw InputError("no savepoint of this name is open");
    const auto ended = static_cast<std::size_t>(found - savepoints_.rbegin()) + 1;
    savepoints_.resize(savepoints_.size() - ended);
    if (command.kind == Command::Kind::release) return {.released = ended};
    savepoints_.push_back(name);
    return {.rolled_back = ended, .opens = true};
}

void Client::store(const std::string& name, std::string text) {
    variables_[name] = std::move(text);
    circumstantial_.insert(name);
    from_outside_.insert(name);
}

// As in pgbench, what is not a variable stays: an array slice, or the minutes of a time.
std::string Client::substituted(const Command& command) const {
    return replaced(command, [&](const Placeholder& placeholder) -> std::optional<std::string> {
        const auto found = variables_.find(placeholder.name);
        if (found == variables_.end()) return std::nullopt;
        return text_of(found->second);
    });
}

// pgbench gives each use of a :variable its own parameter, and so its own type. A $1 stays one.
Query Client::bound(const Command& command) const {
    Query query;
    std::map<std::string, std::size_t> numbers;
    query.text = replaced(command, [&](const Placeholder& each) -> std::optional<std::string> {
        if (each.quoted) return std::nullopt;
        if (command.text[each.offset] == ':' || !numbers.contains(each.name)) {
            query.parameters.push_back(text_of(value_of(variables_, each.name)));
            numbers[each.name] = query.parameters.size();
        }
        return fmt::format("${}", numbers[each.name]);
    });
    return query;
}

}
