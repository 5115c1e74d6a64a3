#pragma once

#include "scratch_session.hpp"

namespace pgcontend::server {

// Runs a dump of a schema. Throws an InputError with the file and the line.
void load_schema(ScratchSession& session, Instance& instance,
                 const std::vector<sql::PsqlCommand>& commands);

// A dump of one database names roles, tablespaces and databases that it does not create. If that is
// what `error` is about, this makes the one that is missing, and the statement can be run again.
bool supply_missing_object(Instance& instance, const ServerError& error);

}
