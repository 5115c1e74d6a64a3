#include "step_reader.hpp"

#include "keywords.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::workload_file {
namespace {

constexpr std::size_t max_savepoint_depth = 1000;
constexpr std::uint64_t max_chunk_bytes = 1 << 30;
constexpr std::uint32_t max_chunks = 10'000'000;
constexpr std::uint64_t max_context_bytes = std::uint64_t{64} << 30;
constexpr std::uint32_t max_rows_held = 100'000;
constexpr std::uint64_t max_ids = std::uint64_t{1} << 32;

constexpr Keywords<5> target_keywords{"relation", "page", "object", "advisory", "transaction"};
constexpr std::array target_types{LockTagType::relation, LockTagType::page, LockTagType::object,
                                  LockTagType::advisory, LockTagType::transaction};

struct Ids {
    std::uint64_t first = 0;
    std::uint64_t count = 1;
};

// Advisory keys are signed, as in SQL.
Ids parse_ids(std::string_view text, std::int64_t min, std::int64_t max) {
    const auto [first_text, last_text] = split_range(text);
    const auto first = parse_integer(first_text, min, max);
    const auto last = parse_integer(last_text, min, max);
    if (last < first)
        throw InputError(in_quotes(text) + " runs backwards; put the lower end first");
    const auto span = static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
    if (span >= max_ids)
        throw InputError(fmt::format("{} has over {} values; narrow it", in_quotes(text), max_ids));
    return {static_cast<std::uint64_t>(first), span + 1};
}

Ids parse_blocks(std::string_view text, const Relation& relation) {
    const auto blocks = parse_ids(text, 0, UINT32_MAX);
    if (blocks.first + blocks.count > relation.pages)
        throw InputError(fmt::format("block {} is beyond {}, which has pages={} and counts from 0; "
                                     "lower the block, or raise pages",
                                     blocks.first + blocks.count - 1, in_quotes(relation.name),
                                     relation.pages));
    return blocks;
}

step::Allocate::Context read_context(Directive& directive,
                                     std::span<const std::string_view> names) {
    const auto context = directive.next_among(names);
    if (!context)
        throw InputError(fmt::format("{} needs a context first: {}", directive.keyword(),
                                     alternatives({names.begin(), names.end()})));
    return static_cast<step::Allocate::Context>(*context);
}

// One of each kind, with its defaults.
template <class... Kinds>
constexpr std::array<Step, sizeof...(Kinds)> blank_steps(const std::variant<Kinds...>&) {
    return {Kinds{}...};
}

const Step* blank_step(std::string_view keyword) {
    static constexpr auto blanks = blank_steps(Step{});
    const auto* const found = std::ranges::find(
        blanks, keyword, [](const Step& step) { return traits_of(step).keyword; });
    return found == blanks.end() ? nullptr : found;
}

}

std::vector<std::string_view> StepReader::keywords() {
    std::vector<std::string_view> keywords;
    for (const Step& step : blank_steps(Step{}))
        keywords.push_back(traits_of(step).keyword);
    return keywords;
}

bool StepReader::is_step(std::string_view keyword) {
    return blank_step(keyword) != nullptr;
}

Step StepReader::read(Directive& directive) {
    Step step = *blank_step(directive.keyword());
    std::visit([&](auto& held) { this->fill(held, directive); }, step);
    return step;
}

void StepReader::fill(step::Compute& compute, Directive& directive) {
    const auto kind = directive.next_among(compute_kinds).value_or(0);
    const auto weight = directive.amount("weight", 0, 1e12);
    const auto time = directive.duration("time");
    if (!weight && !time) throw InputError("compute needs weight=NUMBER or time=DURATION");
    compute = {static_cast<step::Compute::Kind>(kind), weight.value_or(0),
               time.value_or(Duration{})};
}

void StepReader::fill(step::Sleep& sleep, Directive& directive) {
    sleep.time = parse_time(directive.next("a time, such as 5ms"));
    sleep.idle = directive.flag("idle");
    sleep.varies = directive.amount("varies", 0, 1).value_or(0);
}

void StepReader::fill(step::DrawKey& draw, Directive& directive) {
    if (const auto name = directive.option("from"))
        draw.distribution = static_cast<std::uint16_t>(distributions_.find(*name));
    draw.key = static_cast<std::uint8_t>(directive.count("key", 0, max_keys - 1).value_or(0));
    draw.distinct = directive.flag("distinct");
    if (draw.distinct && !draw.distribution)
        throw InputError("distinct needs values to tell apart; add from=DISTRIBUTION");
    keys_drawn_.set(draw.key);
}

void StepReader::fill(step::SortKeys& sort, Directive& directive) {
    const Ids keys = parse_ids(directive.next("a range of keys, such as 1..2"), 0, max_keys - 1);
    sort = {static_cast<std::uint8_t>(keys.first),
            static_cast<std::uint8_t>(keys.first + keys.count - 1)};
    for (std::uint8_t key = sort.first; key <= sort.last; ++key)
        require_drawn(key);
}

void StepReader::require_drawn(std::uint8_t key) const {
    if (!keys_drawn_.test(key))
        throw InputError(
            fmt::format("key {0} has no value yet; add `draw_key key={0}` before this", key));
}

void StepReader::fill(step::Row& row, Directive& directive) {
    using enum step::Row::Action;
    const auto action = directive.next_among(row_actions);
    if (!action)
        throw InputError("row needs an action first: " +
                         alternatives({row_actions.begin(), row_actions.end()}));
    row.action = static_cast<step::Row::Action>(*action);
    const auto choice = relations_.choose(directive);
    row.relation = choice.relations;

    const auto mode = directive.choice("mode", row_modes);
    row.mode = mode ? static_cast<RowMode>(*mode) : default_mode(row.action);
    const bool is_waiting_choice = row.action == lock || row.action == dequeue;
    const RowMode weakest = row.action == lock      ? RowMode::key_share
                            : row.action == dequeue ? RowMode::no_key_update
                                                    : default_mode(row.action);
    if (row.mode < weakest)
        throw InputError(fmt::format("row {} needs at least mode={}", row_actions.at(*action),
                                     spelling(row_modes, weakest)));
    if (is_waiting_choice && directive.flag("nowait")) row.wait = WaitPolicy::nowait;
    if (is_waiting_choice ? directive.flag("skip_locked")
                          : row.action == insert && directive.flag("or_nothing")) {
        if (row.wait == WaitPolicy::nowait) throw InputError("keep one of nowait and skip_locked");
        row.wait = WaitPolicy::skip_locked;
    }

    row.row_count = default_row_count(row.action, choice.smallest.rows);
    if (const auto text = directive.option("rows")) {
        const Ids rows = parse_ids(*text, 0, UINT32_MAX - 1);
        row.first_row = static_cast<std::uint32_t>(rows.first);
        row.row_count = static_cast<std::uint32_t>(rows.count);
    } else if (row.row_count == 0 && row.action != insert) {
        throw InputError(fmt::format("which rows? Add rows=FIRST..LAST here, or rows=NUMBER to {}",
                                     in_quotes(choice.smallest.name)));
    }
    row.count = directive.count("count", 1, max_rows_held).value_or(1);
    row.shards = directive.count("shards", 1, 65'536).value_or(1);
    rows_held_ += row.row_count > 0 ? row.count : 0;
    if (rows_held_ > max_rows_held)
        throw InputError(
            fmt::format("the transaction locks over {} rows; lock fewer", max_rows_held));

    row.key = static_cast<std::uint8_t>(directive.count("key", 0, max_keys - 1).value_or(0));
    if (row.action == dequeue) keys_drawn_.set(row.key);
    require_drawn(row.key);
}

void StepReader::fill(step::Seek& seek, Directive& directive) {
    seek.relation = relations_.choose(directive).relations;
}

void StepReader::fill(step::AwaitLockers& await, Directive& directive) {
    await.relation = relations_.choose(directive).relations;
    if (const auto mode = directive.option("mode")) await.mode = parse_lock_mode(*mode);
}

void StepReader::fill(step::Timeouts& timeouts, Directive& directive) {
    timeouts.lock = directive.duration("lock").value_or(Duration::zero());
    timeouts.statement = directive.duration("statement").value_or(Duration::zero());
}

void StepReader::end_transaction() {
    if (!savepoint_lines_.empty())
        throw PlacedError(file_, savepoint_lines_.back(),
                          "this savepoint is still open at commit; add release_savepoint or "
                          "rollback_to_savepoint");
    pins_held_ = rows_held_ = 0;
}

void StepReader::fill(step::Lock& lock, Directive& directive) {
    lock.target = read_target(directive);
    const auto mode = directive.option("mode");
    lock.mode = mode ? parse_lock_mode(*mode) : default_mode(lock.target.type);
    lock.scope = static_cast<LockScope>(directive.choice("scope", lock_scopes).value_or(0));
    if (directive.keyword() == "lock") {
        lock.nowait = directive.flag("nowait");
        lock.only_tries = directive.flag("try");
    }
    if (lock.target.type == LockTagType::transaction && lock.scope == LockScope::session)
        throw InputError("a transaction's id cannot outlive it; remove scope=session");
}

void StepReader::fill(step::Unlock& unlock, Directive& directive) {
    step::Lock lock;
    fill(lock, directive);
    unlock = {lock.target, lock.mode, lock.scope};
}

LockTarget StepReader::read_target(Directive& directive) {
    LockTarget target;
    target.type = target_types.at(directive.next_among(target_keywords).value_or(0));
    Ids ids;
    if (target.type == LockTagType::relation) {
        target.relation = relations_.choose(directive).relations;
    } else if (target.type == LockTagType::page) {
        const auto choice = relations_.choose(directive);
        target.relation = choice.relations;
        ids = parse_blocks(directive.next("a block after the relation"), choice.smallest);
    } else if (target.type == LockTagType::object) {
        constexpr auto what = "the OIDs of a catalog and of an object in it";
        target.catalog = static_cast<Oid>(parse_integer(directive.next(what), 0, UINT32_MAX));
        ids = parse_ids(directive.next(what), 0, UINT32_MAX);
    } else if (target.type == LockTagType::advisory) {
        ids = parse_ids(directive.next("a key, or a range such as 1..100"), INT64_MIN, INT64_MAX);
    }
    target.id = ids.first;
    target.id_count = ids.count;
    return target;
}

void StepReader::fill(step::Read& read, Directive& directive) {
    const auto choice = relations_.choose(directive);
    if (choice.smallest.pages == 0)
        throw InputError(in_quotes(choice.smallest.name) +
                         " has no pages to read; declare it with pages=NUMBER");

    read = {.relation = choice.relations, .block_count = choice.smallest.pages};
    if (const auto text = directive.option("blocks")) {
        const auto blocks = parse_blocks(*text, choice.smallest);
        read.first_block = static_cast<std::uint32_t>(blocks.first);
        read.block_count = static_cast<std::uint32_t>(blocks.count);
    }
    if (const auto text = directive.option("keys")) {
        const auto [low, high] = split_range(*text);
        read.low_key = parse_real(low);
        read.high_key = parse_real(high);
        if (read.low_key < 0 || read.high_key - read.low_key < 1e-12)
            throw InputError("keys needs a rising range from 0 or above, such as 0..0.1");
    }
    read.pick = static_cast<step::Read::Pick>(directive.choice("pick", picks).value_or(0));
    read.outside =
        static_cast<step::Read::Outside>(directive.choice("outside", outside_actions).value_or(0));
    read.write = directive.flag("write");
    read.hold = directive.flag("hold");
    if (read.hold) pins_held_ += read.pick == step::Read::Pick::all ? read.block_count : 1;
}

void StepReader::fill(step::Unpin& unpin, Directive& directive) {
    const auto count = directive.count("count", 1, UINT32_MAX).value_or(1);
    if (count > pins_held_)
        throw InputError(fmt::format("unpin drops {} with {} held; add `hold` to a read before it",
                                     count, pins_held_));
    pins_held_ -= count;
    unpin.count = count;
}

void StepReader::fill(step::Allocate& allocate, Directive& directive) {
    const auto context = read_context(directive, contexts);
    const auto bytes = parse_bytes(directive.next("a size, such as 256B or 27kB"));
    if (bytes == 0 || bytes > max_chunk_bytes)
        throw InputError(fmt::format("a chunk has from 1B to {}; change the size, or use count=N",
                                     format_bytes(max_chunk_bytes)));
    const auto count = directive.count("count", 1, max_chunks).value_or(1);
    const auto written = directive.choice("written", written_parts).value_or(0);
    auto& context_bytes = context_bytes_.at(static_cast<std::size_t>(context));
    context_bytes += bytes * count;
    if (context_bytes > max_context_bytes)
        throw InputError(fmt::format("the context would hold over {}; allocate less",
                                     format_bytes(max_context_bytes)));
    allocate = {context, static_cast<step::Allocate::Written>(written),
                static_cast<std::uint32_t>(bytes), count};
}

void StepReader::fill(step::DeleteContext& deletion, Directive& directive) {
    const auto context = read_context(directive, std::span(contexts).first(2));
    context_bytes_.at(static_cast<std::size_t>(context)) = 0;
    deletion.context = context;
}

void StepReader::fill(step::Savepoint&, Directive& directive) {
    if (savepoint_lines_.size() == max_savepoint_depth)
        throw InputError(
            fmt::format("savepoints nest over {} deep; release some first", max_savepoint_depth));
    savepoint_lines_.push_back(directive.line());
}

void StepReader::close_savepoint(const Directive& directive) {
    if (savepoint_lines_.empty())
        throw InputError(directive.keyword() + " has no open savepoint; add `savepoint` before it");
    savepoint_lines_.pop_back();
}

}
