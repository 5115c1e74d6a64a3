#include "traffic.hpp"

#include "../capture/layout.hpp"
#include "assembly.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/stats/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pgcontend::diagnosis {
namespace {

constexpr std::size_t most_transactions = 40;
constexpr std::size_t most_statements_joined = 500;

double variance_of(const SeenTransaction& transaction) {
    double sum = 0;
    for (const SeenTransaction::Part& part : transaction.parts)
        sum += part.profile->rate_variance;
    return sum / static_cast<double>(transaction.parts.size() * transaction.parts.size());
}

// The server's own count of transactions is far better than our estimates of the parts. They share
// the difference by their variances, so a slow one that was counted well keeps its rate.
void scale_to(double tps, std::vector<SeenTransaction>& transactions) {
    double rate = 0, variance = 0;
    for (const SeenTransaction& transaction : transactions) {
        rate += transaction.rate;
        variance += variance_of(transaction);
    }
    if (tps == 0) return;
    for (SeenTransaction& transaction : transactions)
        transaction.rate =
            std::max(transaction.rate + (tps - rate) * quotient(variance_of(transaction), variance),
                     std::min(transaction.rate, tps) / 10);
}

bool touches_no_table(const SeenTransaction& transaction) {
    return std::ranges::all_of(transaction.parts, [](const SeenTransaction::Part& part) {
        const sql::Outline& outline = part.profile->outline();
        return outline.verb == "LOCK" ||
               (outline.tables.empty() &&
                std::ranges::count(part.takes, LockTagType::relation, &Hold::type) == 0);
    });
}

// A backend reports its count of transactions only along with those of a table that it has read or
// written. So one that just takes locks, or sleeps, is not counted until it exits. This is the rate
// of such backends, or zero unless the server's `tps` falls short by a fair part of it.
double uncounted_rate(double tps, const std::vector<SeenTransaction>& transactions) {
    std::set<Pid> reporting;
    for (const SeenTransaction& transaction : transactions)
        if (!touches_no_table(transaction))
            for (const SeenTransaction::Part& part : transaction.parts)
                reporting.insert(part.profile->backends.begin(), part.profile->backends.end());

    double all = 0, silent = 0, variance = 0;
    for (const SeenTransaction& transaction : transactions) {
        all += transaction.rate;
        variance += variance_of(transaction);
        if (!touches_no_table(transaction)) continue;
        const std::set<Pid>& backends = transaction.parts.front().profile->backends;
        const auto counted =
            std::ranges::count_if(backends, [&](Pid pid) { return reporting.contains(pid); });
        silent += transaction.rate * (1 - quotient(counted, backends.size()));
    }
    const bool is_well_sampled = std::sqrt(variance) < all / 4;
    return is_well_sampled && silent > all / 10 && tps < all - silent / 5 ? silent : 0;
}

// By the statement that waits most, or else the first that writes.
std::string name_of(const SeenTransaction& transaction) {
    const auto principal =
        std::ranges::max_element(transaction.parts, {}, [](const SeenTransaction::Part& part) {
            constexpr double noticeable = 0.05;
            const double queued = part.profile->sessions.queued();
            return std::pair(queued > noticeable ? queued : 0, part.profile->outline().writes());
        });
    const std::size_t others = transaction.parts.size() - 1;
    return principal->profile->label() + (others > 0 ? fmt::format(" and {} more", others) : "");
}

std::uint32_t count_clients(const Recording& recording, const Measures& measures) {
    std::set<Pid> working;
    for (const Sample& sample : recording.samples)
        for (const Activity& session : sample.sessions)
            if (session.kind == Activity::Kind::client && session.query_start > Duration::zero())
                working.insert(session.pid);
    return std::max(std::min(static_cast<std::uint32_t>(working.size()), measures.connections), 1U);
}

void add_gaps(Traffic& traffic, const Relations& relations) {
    double guessed = 0;
    for (const SeenTransaction& transaction : traffic.transactions)
        if (!transaction.locks_were_seen &&
            std::ranges::any_of(transaction.parts, [&](const SeenTransaction::Part& part) {
                const Oid table = relations.named(part.profile->outline().table);
                return table != 0 && !relations.catalog().partitions_of(table).empty();
            }))
            ++guessed;
    if (traffic.transactions.empty())
        traffic.coverage.missing.push_back(
            {Gap::Kind::unknown, "any transaction, as none ran often enough to be seen"});
    if (guessed > 0)
        traffic.coverage.missing.push_back(
            {Gap::Kind::unknown,
             fmt::format("how many partitions {} of the transactions lock, as no look at pg_locks "
                         "caught them (watch for longer)",
                         guessed)});
    if (traffic.coverage.share() < Coverage::nearly_all)
        traffic.coverage.missing.push_back(
            {Gap::Kind::beyond_top,
             "statements that ran too seldom to have a rate, or beyond the " +
                 counted(most_transactions, "", "busiest transactions")});
}

}

Sessions SeenTransaction::sessions() const {
    Sessions sum;
    for (const Part& part : parts)
        sum += part.profile->sessions;
    return sum;
}

std::size_t SeenTransaction::relation_locks() const {
    std::size_t count = 0;
    for (const Part& part : parts)
        count += std::ranges::count(part.takes, LockTagType::relation, &Hold::type);
    return count;
}

bool SeenTransaction::writes() const {
    return std::ranges::any_of(parts, [](const Part& part) {
        return part.profile->outline().rows != sql::Outline::Rows::none ||
               part.profile->sessions[Spent::commit] > 0 ||
               std::ranges::count(part.takes, LockMode::row_exclusive, &Hold::mode) > 0;
    });
}

double Traffic::rate() const {
    double sum = 0;
    for (const SeenTransaction& transaction : transactions)
        sum += transaction.rate;
    return sum;
}

Sessions Traffic::sessions() const {
    Sessions sum = in_control;
    sum += in_commit;
    for (const SeenTransaction& transaction : transactions)
        sum += transaction.sessions();
    return sum;
}

Traffic rebuild_traffic(const Recording& recording, const Measures& measures,
                        const Relations& relations, const std::vector<Profile>& profiles) {
    Traffic traffic;
    std::vector<const Profile*> statements;
    for (const Profile& profile : profiles) {
        if (profile.outline().kind == sql::Outline::Kind::control)
            traffic.in_control += profile.sessions;
        if (profile.outline().kind == sql::Outline::Kind::commit)
            traffic.in_commit += profile.sessions;
        if (is_traffic(profile)) statements.push_back(&profile);
    }
    std::ranges::stable_sort(statements, std::greater{}, [](const Profile* profile) {
        return std::pair(profile->sessions.busy(), profile->rate);
    });
    statements.resize(std::min(statements.size(), most_statements_joined));

    std::vector<SeenTransaction>& transactions = traffic.transactions;
    transactions = assemble(statements, measures.tps, relations, profiles, traffic.portions);
    const double uncounted = uncounted_rate(measures.tps, transactions);
    if (uncounted == 0 || traffic.rate() > measures.tps + uncounted)
        scale_to(measures.tps + uncounted, transactions);
    if (uncounted > 0) traffic.estimated_tps = traffic.rate();
    const double whole_rate = traffic.rate();
    std::ranges::stable_sort(transactions, std::greater{}, [&](const SeenTransaction& one) {
        return quotient(one.sessions().busy(), measures.sessions.busy()) + one.rate / whole_rate;
    });
    transactions.resize(std::min(transactions.size(), most_transactions));
    std::ranges::stable_sort(transactions, std::greater{},
                             [](const SeenTransaction& one) { return one.sessions().busy(); });
    capture::Namer namer;
    for (SeenTransaction& transaction : transactions)
        transaction.name = namer.unique(name_of(transaction));

    traffic.clients = count_clients(recording, measures);
    const auto share = [](double part, double whole) {
        return whole > 0 ? std::min(part / whole, 1.0) : 1;
    };
    traffic.coverage.calls = share(traffic.rate(), whole_rate);
    traffic.coverage.time = share(traffic.sessions().active(), measures.sessions.active());
    add_gaps(traffic, relations);
    return traffic;
}

}
