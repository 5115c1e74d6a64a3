#include "waits.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/lwlock/wait_event.hpp"
#include "pgcontend/sql/token.hpp"

#include <algorithm>
#include <numeric>

namespace pgcontend::diagnosis {
namespace {

struct Meaning {
    std::string_view prefix; // In lower case, since releases differ in that. The first match wins.
    std::string_view text;
};

constexpr std::string_view slow_reads = "the data in use does not fit in memory, or a query reads "
                                        "far more than it needs";
constexpr std::string_view subtransactions =
    "transactions with many savepoints or exception blocks run beside a long one";
constexpr std::string_view multixacts =
    "many transactions share locks on the same rows, often through foreign keys";
constexpr std::string_view parallel_query = "parallel queries wait for their workers";

constexpr auto meanings = std::to_array<Meaning>({
    {"io:datafileread", slow_reads},
    {"io:datafileprefetch", slow_reads},
    {"io:aio", slow_reads},
    {"ipc:bufferio", slow_reads},
    {"io:datafileextend", "tables grow faster than the disk can extend their files"},
    {"lock:extend", "many sessions add pages to one table or index at once"},
    {"io:datafile", "sessions write pages themselves, as the disk or the checkpointer is behind"},
    {"io:buffile", "sorts or hashes are larger than work_mem, and spill to temporary files"},
    {"io:slru", "the caches of transaction status are too small for the transactions in use"},
    {"io:wal", "new WAL files are made more slowly than WAL is written"},
    {"io:copy", "COPY waits for its file or its program"},
    {"io:", "the disk is slow, or is asked for too much"},
    {"lwlock:subtrans", subtransactions},
    {"lwlock:multixact", multixacts},
    {"lwlock:xact", "many sessions look up or record the status of transactions"},
    {"ipc:xactgroupupdate", "many sessions record the status of their transactions at once"},
    {"lwlock:notify", "many transactions use NOTIFY"},
    {"lwlock:pg_stat_statements",
     "pg_stat_statements keeps evicting entries, or reading its texts"},
    {"lwlock:serializable", "many transactions are SERIALIZABLE"},
    {"lwlock:predicate", "many transactions are SERIALIZABLE"},
    {"lwlock:walbuf", "wal_buffers is too small for the rate of writing"},
    {"lwlock:sinval", "frequent DDL or temporary tables invalidate every session's caches"},
    {"lwlock:", "many sessions want one of the server's shared structures, or an extension's"},
    {"timeout:spindelay", "sessions fight over a spinlock, often with far more active than CPUs"},
    {"timeout:pgsleep", "statements call pg_sleep(), as a job does that polls or paces itself"},
    {"timeout:vacuum", "a manual VACUUM or ANALYZE is throttled by vacuum_cost_delay"},
    {"client:", "the application or the network is slow to take the results"},
    {"extension:", "an extension waits for something of its own, often another server"},
    {"buffer", "VACUUM or recovery waits for a page that a query keeps pinned"},
    {"ipc:parallel", parallel_query},
    {"ipc:bgworker", parallel_query},
    {"ipc:messagequeue", parallel_query},
    {"ipc:executegather", parallel_query},
    {"ipc:hash", parallel_query},
    {"ipc:", "sessions wait for another of the server's processes"},
});

// Up to 18, a backend that sleeps for commit_delay shows no wait event, though it holds WALWrite.
// So if nobody is seen to flush, one that seems to be on a CPU with a transaction id is doing it.
void find_hidden_flusher(const Recording& recording, const Sample& sample,
                         std::vector<Spent>& spent) {
    bool has_followers = false;
    std::optional<std::size_t> flusher;
    const auto is_committing = [&](std::size_t at) {
        return recording.statements[sample.sessions[at].statement].outline.kind ==
               sql::Outline::Kind::commit;
    };
    const auto claim = [&](std::size_t at) {
        return std::pair(is_committing(at), -sample.sessions[at].query_start);
    };
    for (std::size_t at = 0; at < spent.size(); ++at) {
        const std::string& wait = recording.waits[sample.sessions[at].wait];
        if (spent[at] == Spent::commit && wait.starts_with("IO:")) return;
        has_followers |= wait == "LWLock:WALWrite";
        if (spent[at] == Spent::cpu && sample.sessions[at].has_xid &&
            (!flusher || claim(at) > claim(*flusher)))
            flusher = at;
    }
    if (!flusher) return;
    // The application may have set commit_delay for itself, but no COMMIT computes for this long.
    constexpr Duration long_commit = std::chrono::microseconds(500);
    const bool is_delayed = recording.setting("fsync") == "on" &&
                            (recording.setting("commit_delay") != "0" || is_committing(*flusher)) &&
                            sample.at - sample.sessions[*flusher].query_start > long_commit;
    if (has_followers || is_delayed) spent[*flusher] = Spent::commit;
}

}

Sessions& Sessions::operator+=(const Sessions& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus{});
    return *this;
}

Sessions& Sessions::operator*=(double factor) {
    for (double& count : counts_)
        count *= factor;
    return *this;
}

double Sessions::active() const {
    return std::reduce(counts_.begin(), counts_.end() - 2);
}

double Sessions::queued() const {
    const Sessions& in = *this;
    return in[Spent::rows] + in[Spent::advisory] + in[Spent::locks] + in[Spent::commit];
}

Spent Sessions::most_active() const {
    return static_cast<Spent>(std::max_element(counts_.begin(), counts_.end() - 2) -
                              counts_.begin());
}

Spent spent_in(std::string_view wait) {
    using sql::is_among;
    if (wait.empty()) return Spent::cpu;
    const std::string name = lower_case(wait);
    if (is_among(name, {"timeout:pgsleep", "client:clientread"})) return Spent::sleep;
    if (is_among(name, {"lock:transactionid", "lock:tuple", "lock:spectoken"})) return Spent::rows;
    if (name == "lock:advisory") return Spent::advisory;
    if (is_among(name, {"lwlock:lockmanager", "lwlock:lockfastpath"})) return Spent::lock_manager;
    if (is_among(name, {"lwlock:walwrite", "io:walwrite", "io:walsync", "ipc:syncrep",
                        "timeout:commitdelay", "io:xactsync"})) // The last is Aurora's.
        return Spent::commit;

    const std::string_view type = wait.substr(0, wait.find(':'));
    const std::string_view event = wait.substr(std::min(type.size() + 1, wait.size()));
    // The model has waits for pages and spinlocks too, but nothing that a watch sees drives them.
    if (find_wait_event(type, event) == WaitEvent::none || type == "IO" || type == "Timeout" ||
        name == "ipc:bufferio")
        return Spent::outside;
    return type == "Lock" ? Spent::locks : Spent::lwlocks;
}

std::vector<Spent> spent_in(const Recording& recording, const Sample& sample) {
    std::vector<Spent> of_waits;
    of_waits.reserve(recording.waits.size());
    for (const std::string& wait : recording.waits)
        of_waits.push_back(spent_in(wait));

    std::vector<Spent> spent;
    spent.reserve(sample.sessions.size());
    for (const Activity& session : sample.sessions) {
        if (session.kind == Activity::Kind::background || session.state == Activity::State::idle)
            spent.push_back(Spent::idle);
        else if (session.state == Activity::State::idle_in_transaction)
            spent.push_back(Spent::idle_in_transaction);
        else
            spent.push_back(of_waits[session.wait]);
    }
    find_hidden_flusher(recording, sample, spent);
    return spent;
}

std::string_view meaning_of(std::string_view wait) {
    const std::string name = lower_case(wait);
    for (const Meaning& meaning : meanings)
        if (name.starts_with(meaning.prefix)) return meaning.text;
    return "the server waits for something that its manual explains under \"Wait Events\"";
}

}
