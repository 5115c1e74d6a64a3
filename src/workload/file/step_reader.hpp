#pragma once

#include "declarations.hpp"

#include <array>

namespace pgcontend::workload_file {

// Reads the steps of one transaction, and checks that they balance.
class StepReader {
public:
    StepReader(std::string_view file, Relations& relations) : file_(file), relations_(relations) {}

    static std::vector<std::string_view> keywords();
    static bool is_step(std::string_view keyword);

    Step read(Directive& directive);

    // For each commit, the implied one included.
    void end_transaction();
    // For each list of steps, since memory contexts outlast a commit within one.
    void forget_contexts() { context_bytes_ = {}; }

private:
    struct Verb {
        std::string_view keyword;
        Step (*read)(StepReader&, Directive&);
    };
    static std::span<const Verb> verbs();

    step::Lock read_lock(Directive& directive);
    step::Unlock read_unlock(Directive& directive);
    step::Read read_page(Directive& directive);
    step::Unpin read_unpin(Directive& directive);
    step::Allocate read_allocate(Directive& directive);
    step::DeleteContext read_deletion(Directive& directive);
    LockTarget read_target(Directive& directive);
    void open_savepoint(const Directive& directive);
    void close_savepoint(const Directive& directive);

    std::string_view file_;
    Relations& relations_;
    std::vector<std::size_t> savepoint_lines_;
    std::array<std::uint64_t, 3> context_bytes_{};
    std::uint64_t pins_held_ = 0; // At most, since a read may skip.
};

}
