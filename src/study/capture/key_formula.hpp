// Explains the keys that a few real runs took by the script's variables, so that dry runs can give
// thousands more.
#pragma once

#include "pgcontend/sql/pgbench.hpp"
#include "row_sample.hpp"

#include <span>

namespace pgcontend::capture {

// One column of a key: a constant, or a variable with a number added or text around it.
struct PartFormula {
    server::KeyPart constant = {};
    std::string variable = {};
    std::int64_t offset = 0;
    std::string prefix = {}, suffix = {};

    server::KeyPart value(const sql::Variables& variables) const;
    bool operator==(const PartFormula&) const = default;
};
using KeyFormula = std::vector<PartFormula>;

RowKey key_of(const KeyFormula& formula, const sql::Variables& variables);

// One real run of a site.
struct KeyEvidence {
    sql::Variables variables; // Those that a dry run can give.
    std::vector<RowKey> taken;
    std::vector<RowKey> held; // From earlier in the run. To lock one again leaves no trace.
};

// A formula for each row, in the order in which `command` names their variables. None unless they
// explain every run.
std::vector<KeyFormula> find_formulas(std::span<const KeyEvidence> runs,
                                      const sql::Command& command);

}
