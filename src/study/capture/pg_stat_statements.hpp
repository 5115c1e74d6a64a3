#pragma once

#include "pgcontend/server/statistics.hpp"
#include "script.hpp"

namespace pgcontend::capture {

using server::StatementRow, server::Statements;

// Where the calls and the time of pg_stat_statements went.
class Ledger {
public:
    // The most called of the statements that have a plan, with their sample parameters.
    std::vector<Script> top_scripts(Statements statements, const Request& request);
    // Each of those goes to one of these.
    void capture(const Script& script) { captured_ += script.traffic; }
    void leave_out(const Script& script) { left_out_ += script.traffic; }

    Coverage coverage() const;

private:
    void enter(const StatementRow& row, const Request& request, std::vector<Script>& scripts);
    std::optional<Gap> lost_boundaries() const;

    Statements source_; // Less its rows.
    Traffic captured_, left_out_, unreadable_, beyond_top_;
    Traffic begins_, commits_, working_utilities_;
};

Statements read_statements(const Request& request);

}
