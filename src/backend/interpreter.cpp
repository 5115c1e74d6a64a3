#include "pgcontend/backend/interpreter.hpp"

#include "page_choice.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

std::optional<Failure> failure_of(PinResult::Status status) {
    switch (status) {
    case PinResult::Status::pinned:
        break;
    case PinResult::Status::no_unpinned_buffers:
        return Failure::no_unpinned_buffers;
    case PinResult::Status::read_failed:
        return Failure::read_failed;
    case PinResult::Status::write_failed:
        return Failure::write_failed;
    case PinResult::Status::too_many_pins:
        return Failure::too_many_pins;
    }
    return std::nullopt;
}

}

Interpreter::Interpreter(Cluster& cluster, const Workload& workload, Session& session,
                         Inheritance inheritance)
    : session_(session), listener_(inheritance.listener), workload_(workload),
      waiter_(session.waiter), locks_(session.locks), buffers_(session.buffers),
      files_(cluster.settings(), workload, inheritance.directory, session.counters.files),
      memory_(cluster.settings(), workload, inheritance.trace),
      work_(workload, cluster.settings().work_per_transaction) {}

Outcome Interpreter::execute(const Transaction& transaction, Random& random, std::uint32_t tenant) {
    steps_done_ = 0;
    computed_ = {};
    if (std::exchange(transaction_, &transaction) != &transaction) whole_cost_.reset();
    memory_.begin(transaction);
    bool goes_on = start(random.fraction(), random, tenant) && work(work_.unweighted());
    for (; goes_on && steps_done_ < transaction.steps.size(); ++steps_done_) {
        if (listener_ != nullptr) [[unlikely]]
            listener_->on_step(waiter_.slot(), steps_done_);
        goes_on = advance(transaction.steps[steps_done_]);
    }
    return finish(goes_on ? Ending::commit : Ending::abort);
}

double Interpreter::progress() const {
    if (transaction_ == nullptr) return 0;
    // Beside its compute time, a step takes about this long. The commit counts as one.
    const auto cost_of = [](std::size_t steps) { return Duration(100) * static_cast<int>(steps); };
    if (!whole_cost_)
        whole_cost_ = work_.of(*transaction_) + cost_of(transaction_->steps.size() + 1);
    return to_seconds(computed_ + cost_of(steps_done_)) / to_seconds(*whole_cost_);
}

bool Interpreter::open_files(std::uint32_t tenant) {
    const std::size_t before = files_.size();
    for (const Transaction& transaction : workload_.transactions)
        for (const Step& step : transaction.steps)
            if (const auto* const seek = std::get_if<step::Seek>(&step))
                for (std::uint32_t index = 0; index < seek->relation.count; ++index)
                    files_.seek(seek->relation.first + index, tenant);
    return files_.size() > before;
}

bool Interpreter::start(double key, Random& random, std::uint32_t tenant) {
    outcome_ = {};
    random_ = &random;
    keys_.begin(key);
    tenant_ = tenant;
    return check(session_.begin());
}

bool Interpreter::advance(const Step& step) {
    charge(Work::step);
    return check_for_interrupt() &&
           std::visit([this](const auto& held) { return perform(held); }, step);
}

Outcome Interpreter::finish(Ending ending) {
    if (listener_ != nullptr) [[unlikely]] {
        Outcome decided = outcome_;
        decided.locks.relation_locks = locks_.held();
        listener_->on_ending(waiter_.slot(), decided);
    }
    end(ending);
    memory_.end(ending == Ending::commit);
    if (outcome_.interrupted) return outcome_;
    steps_done_ = 0;
    computed_ = {};
    return outcome_;
}

void Interpreter::end(Ending ending) {
    const HeldLocks held = session_.end(ending);
    outcome_.locks.relation_locks += held.relation_locks;
    outcome_.locks.fastpath_locks += held.fastpath_locks;
}

bool Interpreter::perform(const step::DrawKey& step) {
    keys_.draw(step, *random_);
    return true;
}

bool Interpreter::perform(const step::SortKeys& step) {
    keys_.sort(step);
    return true;
}

bool Interpreter::perform(const step::Snapshot&) {
    session_.xact.take_snapshot();
    return true;
}

bool Interpreter::perform(const step::Lock& step) {
    if (step.target.type == LockTagType::transaction) return check(session_.xact.assign_id());
    if (!step.every_tenant) [[likely]]
        return lock(step);
    const std::uint32_t own = std::exchange(tenant_, 0);
    while (tenant_ < workload_.tenants.count && lock(step))
        ++tenant_;
    return std::exchange(tenant_, own) == workload_.tenants.count;
}

bool Interpreter::lock(const step::Lock& step) {
    LockRequest request = resolve(step.target);
    request.mode = step.mode;
    request.scope = step.scope;
    request.nowait = step.nowait || step.only_tries;
    const LockResult result = locks_.acquire(request);
    if (result == LockResult::granted || (step.only_tries && result == LockResult::not_available))
        return true;
    outcome_.refused = request;
    return check(result);
}

bool Interpreter::perform(const step::Unlock& step) {
    locks_.release(resolve(step.target).tag, step.mode, step.scope);
    return true;
}

bool Interpreter::perform(const step::AwaitTransactions&) {
    return check(locks_.await_transactions());
}

bool Interpreter::perform(const step::AwaitLockers& step) {
    return check(locks_.await_lockers(resolve({.relation = step.relation}).tag, step.mode));
}

bool Interpreter::perform(const step::AwaitSnapshots&) {
    const Xid limit = session_.xact.take_snapshot().xmin;
    session_.xact.drop_snapshot();
    return check(locks_.await_transactions_if([&](Slot slot) {
        const Xid xmin = session_.xact.xmin_of(slot);
        return xmin != 0 && !precedes(limit, xmin);
    }));
}

bool Interpreter::perform(const step::Timeouts& step) {
    locks_.timeouts().lock = step.lock;
    locks_.timeouts().until = step.statement == Duration::zero() ? never : now() + step.statement;
    return true;
}

bool Interpreter::perform(const step::Read& step) {
    const std::optional<PageRun> run = choose_pages(step, keys_[0], *random_);
    if (!run) return true;
    const Oid relation = workload_.tenants.oid(workload_.relations[run->relation], tenant_);
    for (std::uint32_t offset = 0; offset < run->blocks; ++offset) {
        const PageTag tag = PageTag::of(relation, run->first_block + offset);
        BufferId buffer = 0;
        if (!pin(tag, buffer)) return false;
        if (step.write)
            buffers_.change(buffer, tag);
        else if (step.hold)
            buffers_.read(buffer, tag);
        else
            buffers_.read_and_unpin(buffer, tag);
        if (step.hold)
            session_.keep_pin(buffer);
        else if (step.write)
            buffers_.unpin(buffer);
        if (!check_for_interrupt()) return false;
    }
    return true;
}

bool Interpreter::pin(const PageTag& page, BufferId& buffer) {
    const PinResult result = buffers_.pin(page);
    if (const auto failure = failure_of(result.status)) return fail(*failure);
    ++outcome_.buffer_accesses;
    buffer = result.buffer;
    return true;
}

bool Interpreter::perform(const step::Unpin& step) {
    session_.drop_pins(step.count);
    return true;
}

bool Interpreter::perform(const step::Allocate& step) {
    memory_.allocate(step, steps_done_);
    return true;
}

bool Interpreter::perform(const step::DeleteContext& step) {
    memory_.delete_context(step, steps_done_);
    return true;
}

bool Interpreter::perform(const step::Seek& step) {
    files_.seek(chosen(step.relation), tenant_);
    return true;
}

bool Interpreter::perform(const step::Compute& step) {
    return work(work_.of(step));
}

bool Interpreter::perform(const step::Sleep& step) {
    if (step.idle) session_.xact.drop_snapshot();
    const TimedWait wait(waiter_, step.idle ? "Client:ClientRead"_wait : "Timeout:PgSleep"_wait);
    Instant end = wait.start() + step.time;
    if (step.varies > 0)
        end += from_seconds(to_seconds(step.time) * step.varies * (random_->exponential(1) - 1));
    const Instant deadline = step.idle ? never : locks_.timeouts().until;
    waiter_.wait_until(std::min(end, deadline));
    return check_for_interrupt() && (end <= deadline || fail(Failure::lock_timeout));
}

bool Interpreter::perform(const step::Savepoint&) {
    session_.savepoint();
    return true;
}

bool Interpreter::perform(const step::ReleaseSavepoint&) {
    session_.release_savepoint();
    return true;
}

bool Interpreter::perform(const step::RollbackToSavepoint&) {
    session_.rollback_to_savepoint();
    return true;
}

bool Interpreter::perform(const step::Commit&) {
    end(Ending::commit);
    return check(session_.begin());
}

bool Interpreter::work(Duration time) {
    // In pieces, so that progress() is smooth and an interrupt is prompt.
    constexpr Duration piece = std::chrono::microseconds(250);
    for (; time > Duration::zero(); time -= piece) {
        compute(std::min(time, piece));
        computed_ += std::min(time, piece);
        if (!check_for_interrupt()) return false;
    }
    return true;
}

std::uint32_t Interpreter::chosen(RelationChoice choice) const {
    return choice.first + static_cast<std::uint32_t>(Share(keys_[0], choice.count).index);
}

LockRequest Interpreter::resolve(const LockTarget& target) {
    if (target.type == LockTagType::relation || target.type == LockTagType::page) {
        const Share share(keys_[0], target.relation.count);
        const Relation& relation = workload_.relations[target.relation.first + share.index];
        const Oid oid = workload_.tenants.oid(relation, tenant_);
        if (target.type == LockTagType::relation)
            return {.tag = LockTag::relation(oid, relation.shared ? 0 : database_oid),
                    .parent =
                        workload_.tenants.oid(relation.parent, relation.shared ? 0 : tenant_)};
        const std::uint64_t block = target.id + Share(share.within, target.id_count).index;
        return {LockTag::page(oid, static_cast<std::uint32_t>(block))};
    }
    const std::uint64_t id = target.id + Share(keys_[0], target.id_count).index;
    if (target.type == LockTagType::object)
        return {
            LockTag::object(target.catalog, workload_.tenants.oid(static_cast<Oid>(id), tenant_))};
    if (target.type == LockTagType::advisory) return {LockTag::advisory(id)};
    return {LockTag::transaction(session_.xact.id())};
}

bool Interpreter::check(LockResult result) {
    switch (result) {
    case LockResult::granted:
        return true;
    case LockResult::not_available:
        return fail(Failure::lock_not_available);
    case LockResult::timed_out:
        return fail(Failure::lock_timeout);
    case LockResult::deadlock:
        return fail(Failure::deadlock);
    case LockResult::out_of_shared_memory:
        return fail(Failure::out_of_shared_memory);
    case LockResult::interrupted:
        break;
    }
    return check_for_interrupt();
}

bool Interpreter::fail(Failure failure) {
    outcome_.failure = failure;
    return false;
}

bool Interpreter::check_for_interrupt() {
    outcome_.interrupted = waiter_.is_interrupted();
    return !outcome_.interrupted;
}

}
