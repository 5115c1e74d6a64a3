#pragma once

#include "declarations.hpp"

#include <array>
#include <bitset>

namespace pgcontend::workload_file {

// Reads the steps of one transaction, and checks that they balance.
class StepReader {
public:
    StepReader(std::string_view file, Relations& relations, const Names& distributions)
        : file_(file), relations_(relations), distributions_(distributions) {}

    static std::vector<std::string_view> keywords();
    static bool is_step(std::string_view keyword);

    Step read(Directive& directive);

    // For each commit, the implied one included.
    void end_transaction();
    // For each list of steps, since memory contexts and keys outlast a commit within one.
    void begin_list() {
        context_bytes_ = {};
        keys_drawn_ = 1;
    }

private:
    void fill(step::Lock& lock, Directive& directive);
    void fill(step::Unlock& unlock, Directive& directive);
    void fill(step::Read& read, Directive& directive);
    void fill(step::Unpin& unpin, Directive& directive);
    void fill(step::Allocate& allocate, Directive& directive);
    void fill(step::DeleteContext& deletion, Directive& directive);
    void fill(step::Seek& seek, Directive& directive);
    static void fill(step::Compute& compute, Directive& directive);
    static void fill(step::Sleep& sleep, Directive& directive);
    void fill(step::DrawKey& draw, Directive& directive);
    void fill(step::SortKeys& sort, Directive& directive);
    void fill(step::Row& row, Directive& directive);
    static void fill(step::Snapshot&, Directive&) {}
    static void fill(step::AwaitTransactions&, Directive&) {}
    void fill(step::AwaitLockers& await, Directive& directive);
    static void fill(step::AwaitSnapshots&, Directive&) {}
    static void fill(step::Timeouts& timeouts, Directive& directive);
    void fill(step::Savepoint&, Directive& directive);
    void fill(step::ReleaseSavepoint&, Directive& directive) { close_savepoint(directive); }
    void fill(step::RollbackToSavepoint&, Directive& directive) { close_savepoint(directive); }
    void fill(step::Commit&, Directive&) { end_transaction(); }

    LockTarget read_target(Directive& directive);
    void require_drawn(std::uint8_t key) const;
    void close_savepoint(const Directive& directive);

    std::string_view file_;
    Relations& relations_;
    const Names& distributions_;
    std::bitset<max_keys> keys_drawn_ = 1;
    std::uint64_t rows_held_ = 0;
    std::vector<std::size_t> savepoint_lines_;
    std::array<std::uint64_t, 4> context_bytes_{};
    std::uint64_t pins_held_ = 0; // At most, since a read may skip.
};

}
