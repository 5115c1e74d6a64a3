#include "pgcontend/server/parameter_types.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/normalized.hpp"

#include <algorithm>
#include <cstdlib>

namespace pgcontend::server {
namespace {

constexpr int max_attempts = 150;
constexpr std::size_t max_suspects = 6;
constexpr std::size_t max_parameters = 65'535;

struct Type {
    const char* name;
    Oid oid;
};
constexpr Type text_type{"text", 25}, integer_type{"integer", 23}, bigint_type{"bigint", 20},
    numeric_type{"numeric", 1700};
// What a driver may have sent, beside the types of constants.
constexpr std::array other_types{text_type,
                                 Type{"interval", 1186},
                                 Type{"boolean", 16},
                                 Type{"timestamptz", 1184},
                                 Type{"bigint[]", 1016},
                                 Type{"text[]", 1009}};

using Types = std::map<std::size_t, Type>; // By the parameter's number.

std::size_t number_of(std::string_view parameter) {
    return std::min<std::size_t>(
        std::strtoull(std::string(parameter.substr(1)).c_str(), nullptr, 10), max_parameters);
}

// A search in depth, led by the place of each error.
class TypeSearch {
public:
    TypeSearch(Sandbox& sandbox, const std::vector<Sample>& samples)
        : sandbox_(sandbox), samples_(samples) {}

    std::optional<std::string> solve(const std::string& text) {
        tokens_ = sql::scan(text_ = text, "");
        return mend({}, error_with({}));
    }
    bool has_met_grouping() const { return has_met_grouping_; }

private:
    std::optional<ServerError> error_with(const Types& types) {
        // A number that is not in use needs a type too.
        std::vector<Oid> oids;
        for (const sql::Token& token : tokens_) {
            const std::size_t number =
                token.kind == sql::Token::Kind::parameter ? number_of(token.text) : 0;
            if (number > oids.size()) oids.resize(number, text_type.oid);
            if (number > 0) oids[number - 1] = types.contains(number) ? types.at(number).oid : 0;
        }
        try {
            ++attempts_;
            sandbox_.connection().parse(text_, oids);
        } catch (const ServerError& error) {
            sandbox_.rewind();
            return error;
        }
        sandbox_.rewind();
        return std::nullopt;
    }

    std::optional<std::string> mend(const Types& types, const std::optional<ServerError>& error) {
        if (!error) {
            std::map<std::string, std::string> names;
            for (const auto& [number, type] : types)
                names['$' + std::to_string(number)] = type.name;
            return sql::with_casts(text_, names);
        }
        has_met_grouping_ |= sql::is_among(error->sqlstate, {"42803", "42P10"});
        if (!sql::is_among(error->sqlstate, {"42725", "42804", "42846", "42883", "42P08", "42P18"}))
            return std::nullopt;
        for (const auto& [at, type] : guesses(types, *error)) {
            if (attempts_ >= max_attempts || has_met_grouping_) break;
            Types tried = types;
            tried[number_of(tokens_[at].text)] = type;
            const auto next = error_with(tried);
            if (next && next->sqlstate != "42P18" &&
                (next->offset == error->offset || could_cause(at, next->offset)))
                continue;
            if (auto text = mend(tried, next)) return text;
        }
        return std::nullopt;
    }

    // Parameters, by their place among the tokens, with types to try.
    std::vector<std::pair<std::size_t, Type>> guesses(const Types& types,
                                                      const ServerError& error) const {
        // In every language, the message for a parameter that has no type at all names it.
        const std::string_view message = error.what();
        const std::size_t dollar = message.rfind('$');
        const bool names_one = error.sqlstate.starts_with("42P") && dollar != message.npos;
        std::vector<std::size_t> suspects;
        for (std::size_t at = 0; at < tokens_.size(); ++at) {
            if (tokens_[at].kind != sql::Token::Kind::parameter) continue;
            const std::size_t number = number_of(tokens_[at].text);
            if (types.contains(number)) continue;
            if (!names_one) suspects.push_back(at);
            if (names_one && number == number_of(message.substr(dollar)) &&
                error.sqlstate == "42P18")
                return {{at, text_type}};
            if (names_one && number == number_of(message.substr(dollar))) suspects = {at};
        }
        std::ranges::stable_sort(suspects, {}, [&](std::size_t at) {
            return std::max(offset_of(at), error.offset) - std::min(offset_of(at), error.offset);
        });
        suspects.resize(std::min(suspects.size(), max_suspects));

        std::vector<std::pair<std::size_t, Type>> result;
        for (const std::size_t at : suspects)
            if (const auto type = number_type(tokens_[at].text)) result.emplace_back(at, *type);
        for (const Type& type : other_types)
            for (const std::size_t at : suspects)
                result.emplace_back(at, type);
        return result;
    }

    // The type that the samples would have as constants, unless one is no number.
    std::optional<Type> number_type(std::string_view parameter) const {
        Type type = integer_type;
        for (const Sample& sample : samples_) {
            const std::string_view value = trimmed(sample.at(std::string(parameter.substr(1))));
            if (value.empty() || value.find_first_not_of("+-0123456789.eE") != value.npos)
                return std::nullopt;
            if (value.find_first_of(".eE") != value.npos) type = numeric_type;
            if (value.size() > 9 && type.oid == integer_type.oid) type = bigint_type;
        }
        return type;
    }

    std::size_t offset_of(std::size_t at) const {
        return static_cast<std::size_t>(tokens_[at].text.data() - text_.data());
    }

    // Whether an error is at a parameter, at an operator beside it, or at the function around it.
    bool could_cause(std::size_t at, std::size_t offset) const {
        if (offset >= offset_of(at - 1) &&
            offset <= offset_of(std::min(at + 1, tokens_.size() - 1)))
            return true;
        for (int depth = 0; at > 0; --at) {
            depth += tokens_[at].is(")") ? 1 : 0;
            if (tokens_[at].is("(") && depth-- == 0) return offset == offset_of(at - 1);
        }
        return false;
    }

    Sandbox& sandbox_;
    const std::vector<Sample>& samples_;
    std::string text_;
    std::vector<sql::Token> tokens_;
    int attempts_ = 0;
    bool has_met_grouping_ = false;
};

}

std::string with_parameter_types(Sandbox& sandbox, const std::string& statement,
                                 const std::vector<Sample>& samples) {
    TypeSearch search(sandbox, samples);
    auto typed = search.solve(statement);
    if (!typed && search.has_met_grouping())
        typed = TypeSearch(sandbox, samples).solve(sql::with_matching_constants(statement));
    return typed.value_or(statement);
}

}
