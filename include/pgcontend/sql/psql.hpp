// A file of SQL as psql would send it: a dump of a schema, or a migration.
#pragma once

#include "pgcontend/sql/token.hpp"

namespace pgcontend::sql {

struct PsqlCommand {
    // What the tool that sends it does about transactions, beside any BEGIN and COMMIT in the file.
    enum class Framing : std::uint8_t {
        alone,  // Nothing.
        joined, // It shares a transaction with the next command.
        last,   // It is in a transaction that the tool then commits.
    };

    std::string text; // Without the semicolon.
    std::string file = {};
    std::size_t line = 0;
    std::string copy_data = {}; // The lines that follow COPY ... FROM stdin.
    bool is_gexec = false;      // Each value that it returns is a statement to run.
    Framing framing = Framing::alone;
    bool ends_session = false;

    std::string place() const { return file + ':' + std::to_string(line); }
};

enum class ScriptKind : std::uint8_t { schema, migration };

// Meta-commands that change nothing on the server are dropped, and so is a schema's \connect. For
// any other but \g and \gexec, and for a quotation that never ends, it throws an InputError that
// begins with "FILE:LINE".
std::vector<PsqlCommand> read_psql_script(std::string_view text, const std::string& file,
                                          ScriptKind kind);

// A statement's tokens, without its comments. They point into `text`.
class Words {
public:
    explicit Words(std::string_view text);

    const std::vector<Token>& tokens() const { return tokens_; }
    // Whether these words or symbols, in lower case, stand in a row from position `at`.
    bool has_at(std::size_t at, std::initializer_list<std::string_view> spellings) const;
    bool begins(std::initializer_list<std::string_view> spellings) const {
        return has_at(0, spellings);
    }
    bool begins_with_any(std::initializer_list<std::string_view> spellings) const {
        return !tokens_.empty() && tokens_[0].is_among(spellings);
    }
    // The first position where they stand in a row, or else the number of tokens.
    std::size_t find(std::initializer_list<std::string_view> spellings) const;
    bool has(std::initializer_list<std::string_view> spellings) const {
        return find(spellings) < tokens_.size();
    }
    // The text of the tokens from `from` up to `until`.
    std::string text(std::size_t from, std::size_t until = SIZE_MAX) const;

private:
    std::vector<Token> tokens_;
};

// Whether `word`, in lower case, stands anywhere in `text`, even within the body of a DO.
bool mentions(std::string_view text, std::string_view word);

// The commands that work in several transactions, and wait between them for others to end.
enum class Concurrently : std::uint8_t { no, create_index, reindex, drop_index, detach };
Concurrently concurrently(const Words& statement);

// Whether PostgreSQL is sure to refuse it in a transaction block.
bool needs_no_transaction(const Words& statement);

}
