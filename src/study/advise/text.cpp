#include "observed.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend {
namespace {

constexpr std::size_t width = 100;
constexpr std::size_t remedies_in_full = 4;
constexpr std::size_t statements_shown = 8;
constexpr std::size_t names_shown = 3;

// Indexed by Cause.
constexpr std::array cause_texts{
    "nothing in the server, only the number of clients",
    "nothing that could be removed in the model",
    "the lock table, which is too small: transactions fail with \"out of shared memory\"",
    "the lock manager (locks overflow the fast path into the shared table)",
    "malloc (each transaction faults in memory that the last one gave back)",
    "opening files (a transaction needs more than max_files_per_process)",
    "reading pages into shared_buffers",
    "conflicting locks",
    "pages that every backend reads",
    "the CPUs, which are all busy",
    "row locks",
    "commits, which wait for WAL to be flushed",
};

std::string paragraph(const std::string& text, std::size_t indent = 0) {
    return wrapped(printable(text), width, indent, indent + 2);
}

std::string times(double gain) {
    return fmt::format("{:.{}f}x", gain, gain < 2 ? 2 : 1);
}

std::string listed(std::vector<std::string> items, std::size_t most, std::string_view between) {
    if (const std::size_t count = items.size(); count > most) {
        items.resize(most);
        items.push_back(fmt::format("and {} more", count - most));
    }
    return fmt::format("{}", fmt::join(items, between));
}

std::string trust(const Advice& advice) {
    std::vector<std::string> figures;
    for (const Comparison& one : advice.comparisons) {
        if (!one.is_evidence) continue;
        const bool is_share = one.figure == "waiting_share";
        const double scale = is_share ? 100 : 1;
        figures.push_back(fmt::format("{0} {1:.{4}f}{3} observed, {2:.{4}f}{3} modelled",
                                      is_share              ? "time waiting"
                                      : one.figure == "tps" ? "tps"
                                                            : "active sessions",
                                      one.observed * scale, one.modelled * scale,
                                      is_share ? "%" : "",
                                      one.figure == "active_sessions" ? 1 : 0));
    }
    std::string text;
    if (advice.now.coverage) text = paragraph(summary(*advice.now.coverage));
    if (!advice.cannot_predict.empty())
        return text +
               paragraph(advice.cannot_predict +
                         (advice.remedies.empty() ? " So nothing is predicted."
                                                  : " So only what holds either way is given."));
    if (advice.is_in_doubt())
        text +=
            paragraph("What is missing could change the answer, which holds only for the rest.");
    if (!advice.agrees())
        text += paragraph(fmt::format(
            "The model does NOT reproduce what you see: {}. Something else may limit the server, "
            "so take what follows as guesses.",
            fmt::join(figures, "; ")));
    else if (!figures.empty())
        text += paragraph(
            fmt::format("The model reproduces what you see: {}.", fmt::join(figures, "; ")));
    if (figures.size() < advice.comparisons.size())
        text += paragraph("The observed tps is only the rate that was asked for, so it confirms "
                          "nothing; give --observed-active too.");
    if (!advice.knows_work)
        text += paragraph("The queries' own time is unknown, so contention is overstated and what "
                          "follows is a guess. Give --set single_client_tps=N.");
    if (advice.turns_on_flush_time())
        text += paragraph(fmt::format(
            "The time of a WAL flush is not known, and it matters: the capacity is {:.0f} tps at "
            "0.1 ms "
            "and {:.0f} at 2 ms. What follows assumes {:g} ms; give --set commit_flush_time=TIME.",
            (*advice.capacity_by_flush_time)[0], (*advice.capacity_by_flush_time)[1],
            to_milliseconds(advice.asked.commit_flush_time)));
    else if (advice.capacity_by_flush_time)
        text += paragraph(
            "The time of a WAL flush is not known, but from 0.1 to 2 ms it makes no difference.");
    if (advice.lock_table.leaks)
        text += paragraph("Session locks pile up from one transaction to the next.");
    return text;
}

std::string diagnosis(const Advice& advice) {
    if (!advice.cannot_predict.empty()) return "";
    const Result& now = advice.now;
    std::string text = paragraph(
        fmt::format("Modelled: {}; {} clients on {}, PostgreSQL {}: {:.0f} tps.", now.workload,
                    now.clients(), now.prediction->machine, now.settings.release, now.tps()));
    std::vector<std::string> causes;
    for (const Cause cause : advice.limit)
        causes.emplace_back(cause_texts[static_cast<std::size_t>(cause)]);
    if (const auto& hot = advice.hot_rows; hot && advice.limit.front() == Cause::row_locks)
        causes.front() += fmt::format(" on {}, for which {} waits", hot->table, hot->transaction);
    const char* const scope = advice.is_in_doubt() ? " in what was captured" : "";
    if (advice.is_in_doubt() && advice.limit.front() == Cause::none)
        causes = {"none, but the rest is not known"};
    std::string limit =
        fmt::format("Bottleneck{}: {}{}.", scope,
                    advice.keeps_up() ? "none at this rate. The first limit would be " : "",
                    fmt::join(causes, " and "));
    if (causes.size() > 1) limit += " They must be fixed together.";
    if (advice.gain_without_limit && advice.limit.front() != Cause::none)
        limit += fmt::format(" {} gives {}.",
                             advice.limit.front() == Cause::cpu ? "Doubling them"
                             : causes.size() > 1                ? "Removing both"
                                                                : "Removing that",
                             times(*advice.gain_without_limit));
    const std::size_t top = advising::top_wait(now);
    if (const double share = now.share(now.totals.kernel.waits[top]); share >= 0.01)
        limit += fmt::format(" The top wait is {}:{}, at {:.0f}% of the time.",
                             wait_event_names[top].type,
                             wait_event_names[top].in_release(now.settings.release), 100 * share);
    text += paragraph(limit);

    if (advice.rate > 0)
        text += fmt::format("Headroom: {}, from a capacity of {:.0f} tps and a rate of {:.0f}.\n",
                            times(advice.headroom), advice.capacity, advice.rate);
    else if (advice.headroom >= least_gain)
        text += fmt::format("Headroom: more clients would reach {}.\n", times(advice.headroom));
    else
        text += "Headroom: none; more clients would only queue.\n";
    return text;
}

std::string overflows(const Advice& advice) {
    std::vector<std::string> statements;
    for (const Overflow& overflow : advice.overflows) {
        std::vector<std::string> tables;
        for (const Overflow::Table& table : overflow.tables)
            tables.push_back(fmt::format("{} on {}", table.locks, table.name));
        statements.push_back(fmt::format("{} of the {} locks of {} ({})", overflow.overflows,
                                         overflow.locks, overflow.transaction,
                                         listed(tables, names_shown, ", ")));
    }
    if (statements.empty()) return "";
    return paragraph("Overflow: " + listed(statements, names_shown, "; ") + ".");
}

std::string evidence(const Advice& advice) {
    if (advice.evidence.empty() || !advice.cannot_predict.empty()) return "";
    return paragraph("Profile: " + listed(advice.evidence, advice.evidence.size(), "; ") + ".");
}

// A statement stays on one line, so that it can be pasted.
std::string sql(const std::vector<std::string>& statements) {
    std::string text;
    for (std::size_t i = 0; i < std::min(statements.size(), statements_shown); ++i)
        text += fmt::format("      {}\n", printable(statements[i]));
    if (statements.size() > statements_shown)
        text += fmt::format("      -- and {} more, which --json lists\n",
                            statements.size() - statements_shown);
    return text;
}

std::string in_full(const Remedy& remedy, std::size_t rank) {
    std::string text = fmt::format("{}. {}", rank, remedy.title);
    if (remedy.gain)
        text += fmt::format(": {} ({} to {})", times(*remedy.gain), times((*remedy.gain_range)[0]),
                            times((*remedy.gain_range)[1]));
    if (remedy.ties_with) text += fmt::format(", a tie with {}", *remedy.ties_with);
    if (!remedy.gains_alone.empty())
        text += fmt::format("; alone, {} and {}", times(remedy.gains_alone[0]),
                            times(remedy.gains_alone[1]));
    text = paragraph(text);
    for (const std::string& step : remedy.steps)
        text += paragraph("- " + step, 4);
    text += sql(remedy.statements);
    if (!remedy.undo.empty()) text += "    To undo it:\n" + sql(remedy.undo);
    std::string cost = "Cost: " + remedy.cost + ".";
    if (!remedy.cautions.empty())
        cost += fmt::format(" Note: {}.", fmt::join(remedy.cautions, "; "));
    return text + paragraph(cost, 4);
}

std::string remedies(const Advice& advice) {
    if (!advice.cannot_predict.empty() && advice.remedies.empty()) return "";
    std::string text = "No remedy gains 10% or more.\n";
    if (!advice.remedies.empty())
        text = fmt::format("{}, with the gain in {} (range over {}):\n",
                           advice.is_confident() ? "Remedies" : "Unconfirmed remedies",
                           advice.rate > 0 ? "capacity" : "tps", advice.range_over);
    std::vector<std::string> others;
    for (std::size_t i = 0; i < advice.remedies.size(); ++i) {
        const Remedy& remedy = advice.remedies[i];
        if (i < remedies_in_full)
            text += in_full(remedy, i + 1);
        else
            others.push_back(fmt::format("{} ({})", remedy.title, times(*remedy.gain)));
        if (i == 0 && advice.limit.front() == Cause::lock_table && advice.remedies.size() > 1)
            text += "    The others' gains come on top of that.\n";
    }
    if (!others.empty())
        text += paragraph(fmt::format("Also, in full with --json: {}.", fmt::join(others, "; ")));

    std::vector<std::string> doubtful;
    std::vector<std::string> useless;
    for (const Remedy& remedy : advice.will_not_help)
        if (remedy.gain && remedy.gain_range && (*remedy.gain_range)[1] >= least_gain)
            doubtful.push_back(fmt::format("{} ({}, up to {})", remedy.title, times(*remedy.gain),
                                           times((*remedy.gain_range)[1])));
        else
            useless.push_back(fmt::format("{} ({})", remedy.title,
                                          remedy.gain ? times(*remedy.gain) : remedy.reason));
    if (!doubtful.empty())
        text += paragraph(fmt::format("Too close to call: {}.", fmt::join(doubtful, "; ")));
    if (useless.empty()) return text;
    return text +
           paragraph(fmt::format("Will not help{}: {}.", advice.limit.size() > 1 ? " alone" : "",
                                 fmt::join(useless, "; ")));
}

std::string fast_path_size(const Advice& advice) {
    const FastPathSizing& sizing = advice.sizing;
    const char* where = advice.now.settings.release < 18 ? " on 18" : "";
    if (const std::uint32_t present = advice.asked.max_locks_per_transaction;
        advice.max_locks_for_fast_path() == present)
        return fmt::format("the present max_locks_per_transaction of {} leaves no overflow{}",
                           present, where);
    if (sizing.smallest)
        return fmt::format("the smallest max_locks_per_transaction with no overflow{} is {}", where,
                           *sizing.smallest);
    if (sizing.sizes.empty()) return sizing.explanation;
    return fmt::format("no max_locks_per_transaction ends the overflow{}: {}", where,
                       sizing.explanation);
}

std::string sizes(const Advice& advice) {
    if (advice.sees_too_little()) return "";
    const std::string text = paragraph(
        fmt::format("Fast path{}: {}.", advice.is_in_doubt() ? ", for what was captured" : "",
                    fast_path_size(advice)));

    const LockTableLimit& table = advice.lock_table;
    if (table.leaks && !table.runs_out_at)
        return text + "Lock table: it may fill with session locks that are never released.\n";
    if (table.conflicts && !table.runs_out_again_at)
        return text + paragraph(fmt::format("Lock table: clients of {} wait for each other before "
                                            "they fill it.",
                                            table.transaction));
    std::string line =
        table.runs_out_at
            ? fmt::format("Lock table: \"out of shared memory\" at {} clients in {} at once.",
                          *table.runs_out_at, table.transaction)
            : fmt::format("Lock table: it has room for all {} connections{}.",
                          table.max_connections,
                          advice.is_in_doubt() ? ", running what was captured" : "");
    if (table.runs_out_again_at != table.runs_out_at && table.runs_out_again_at)
        line +=
            fmt::format(" Once it has run out for any reason, it may do so at {} until a restart.",
                        *table.runs_out_again_at);
    if (table.cure)
        line += fmt::format(" max_locks_per_transaction = {} has room for {}.", *table.cure,
                            table.cure_clients);
    return text + paragraph(line);
}

}

std::string render_text(const Advice& advice) {
    std::string text =
        trust(advice) + diagnosis(advice) + overflows(advice) + evidence(advice) + '\n';
    if (const std::string ranked = remedies(advice); !ranked.empty()) text += ranked + '\n';
    text += sizes(advice);
    for (const std::string& caution : advice.cautions)
        text += paragraph("Caution: " + caution + ".");
    return text;
}

}
