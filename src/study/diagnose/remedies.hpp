// Where a watch knows more than the workload that advise was given.
#pragma once

#include "findings.hpp"

namespace pgcontend::diagnosis {

// Drops the remedies that the statements seen rule out, and adds what they say to the others.
// `question` is the one that `findings.advice` answers.
void tailor_remedies(Findings& findings, const Question& question);

// For rows that were seen to be the main wait, where the model cannot give a gain.
void add_remedies_for_rows(Findings& findings);

// The model is not told in which order a transaction locks its rows, so it never deadlocks.
void add_remedy_for_deadlocks(Findings& findings);
void add_remedy_for_commit_delay(Findings& findings, bool is_managed);

}
