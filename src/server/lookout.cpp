#include "pgcontend/server/lookout.hpp"

#include "pgcontend/config/values.hpp"

namespace pgcontend::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration between_looks = 100ms;
constexpr Duration time_for_a_look = 500ms;

// The CASE spares the lock manager unless the backend does wait.
constexpr const char* overdue_query = R"(
SELECT CASE WHEN wait_event_type = 'Lock' THEN EXISTS (
    SELECT FROM pg_catalog.pg_lock_status()
    WHERE pid = $1 AND waitstart < pg_catalog.clock_timestamp() - $2::interval) END
FROM pg_catalog.pg_stat_get_activity($1))";

}

std::optional<std::string> Lookout::operator()(Duration age) {
    if (age < target_.lock_timeout + between_looks || Clock::now() < next_look_)
        return std::nullopt;
    try {
        if (!connection_) connection_.emplace(Target{target_.connection, time_for_a_look}, "2");
        const auto limit = std::chrono::ceil<std::chrono::milliseconds>(target_.lock_timeout);
        const Rows rows =
            connection_->ask(overdue_query, {pid_, std::to_string(limit.count()) + " ms"});
        if (rows.size() == 1 && rows.flag(0, 0))
            return "cancelled at the lock timeout of " + format_duration(target_.lock_timeout);
        next_look_ = Clock::now() + between_looks;
    } catch (const ServerError&) {
        // The server or its pooler has no session to spare. The statement timeout still holds.
        connection_.reset();
        next_look_ = Clock::time_point::max();
    }
    return std::nullopt;
}

}
