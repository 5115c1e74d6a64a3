// The SQL from which random scenarios are made.
#pragma once

#include "pgcontend/platform/random.hpp"

#include <optional>
#include <string>
#include <vector>

namespace pgcontend::spec {

// One scenario's tables, and a supply of statements on them.
class Repertoire {
public:
    using Words = std::vector<std::string>;

    explicit Repertoire(Random& random) : random_(random) {}
    virtual ~Repertoire() = default;

    // The setup and teardown of the whole spec.
    virtual std::string preamble() const = 0;
    virtual std::string session_teardown(std::size_t /*session*/) const { return {}; }

    virtual std::string begin() { return "BEGIN; SAVEPOINT x;"; }
    virtual std::string lock() = 0;
    virtual std::string other() = 0;
    // What a session does after an error, if not the same as ever.
    virtual std::optional<std::string> recovery() { return std::nullopt; }
    virtual std::string end() { return "COMMIT;"; }
    // The setting by which a wait gives up.
    virtual std::string timeout() { return "lock_timeout"; }

protected:
    std::string any_of(const Words& words) {
        return words[random_.below(static_cast<std::uint32_t>(words.size()))];
    }

    Random& random_;
};

// LOCK, and DDL on plain and partitioned tables.
class TableLocks : public Repertoire {
public:
    explicit TableLocks(Random& random);

    std::string preamble() const override;
    std::string lock() override;
    std::string other() override;

private:
    Words tables_{"a", "b", "c", "d"};
};

// Reads, writes and row locks on a parent and its children.
class RowLocks : public Repertoire {
public:
    explicit RowLocks(Random& random);

    std::string preamble() const override;
    std::string session_teardown(std::size_t session) const override;
    std::string begin() override;
    std::string lock() override;
    std::string other() override;
    std::optional<std::string> recovery() override;
    std::string end() override { return any_of({"COMMIT;", "COMMIT;", "ROLLBACK;"}); }
    std::string timeout() override { return any_of({"lock_timeout", "statement_timeout"}); }

private:
    std::uint32_t key() { return 1 + random_.below(rows_); }
    std::uint32_t spare_key() { return 1 + random_.below(rows_ + 2); }
    std::string condition();
    std::string select();
    std::string write_parent();
    std::string write_child();
    std::string crowd_in();

    bool is_crowded_;
    std::uint32_t rows_;
    bool has_children_;
    double share_of_selects_;
};

}
