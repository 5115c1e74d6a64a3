#pragma once

#include "pgcontend/backend/listener.hpp"
#include "pgcontend/backend/session.hpp"
#include "pgcontend/backend/transaction_keys.hpp"
#include "pgcontend/process/backend_memory.hpp"
#include "pgcontend/process/descriptor_cache.hpp"
#include "pgcontend/workload/mix.hpp"

namespace pgcontend {

// What an engine prepares for its backends. All of it outlives them.
struct Inheritance {
    const MemoryTrace* trace = nullptr;       // Simulated. Without it, allocation costs nothing.
    const DataDirectory* directory = nullptr; // Native. Without it, seeks are only counted.
    BackendListener* listener = nullptr;
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Carries out transactions, step by step, on one backend's lock and buffer managers.
class Interpreter {
public:
    Interpreter(Cluster& cluster, const Workload& workload, Session& session,
                Inheritance inheritance = {});

    // Commits or aborts before it returns. Keys come from `random`.
    Outcome execute(const Transaction& transaction, Random& random, std::uint32_t tenant = 0);
    // As if each of the tenant's relations that the workload sizes had been sized once. False if no
    // more files are open than before.
    bool open_files(std::uint32_t tenant);
    void serve_client(std::uint32_t number) { keys_.client = number; }
    void forgo_work() { work_ = {workload_, {}}; }
    void disconnect() { locks_.release_all(Ending::disconnect); }

    // The parts of execute(), for a caller that picks the steps or looks on between them. Once one
    // returns false, only finish() may follow.
    bool start(double key, Random& random, std::uint32_t tenant);
    bool advance(const Step& step);
    Outcome finish(Ending ending);
    // What `target` means under the current key.
    LockRequest resolve(const LockTarget& target);
    std::uint32_t chosen(RelationChoice choice) const;

    // The share of the current transaction's CPU time that is spent, or of the last one's if it was
    // cut short.
    double progress() const;
    const BackendMemory& memory() const { return memory_; }

private:
    // Each returns false to abort the transaction, having noted why in outcome_.
    bool perform(const step::DrawKey&);
    bool perform(const step::SortKeys&);
    bool perform(const step::Snapshot&);
    bool perform(const step::Row&);
    bool perform(const step::Lock&);
    bool perform(const step::Unlock&);
    bool perform(const step::AwaitTransactions&);
    bool perform(const step::AwaitLockers&);
    bool perform(const step::AwaitSnapshots&);
    bool perform(const step::Timeouts&);
    bool perform(const step::Read&);
    bool perform(const step::Unpin&);
    bool perform(const step::Allocate&);
    bool perform(const step::DeleteContext&);
    bool perform(const step::Seek&);
    bool perform(const step::Compute&);
    bool perform(const step::Sleep&);
    bool perform(const step::Savepoint&);
    bool perform(const step::ReleaseSavepoint&);
    bool perform(const step::RollbackToSavepoint&);
    bool perform(const step::Commit&);

    void end(Ending ending);
    bool work(Duration time);
    bool lock(const step::Lock& step);
    bool pin(const PageTag& page, BufferId& buffer);
    bool take_rows(const step::Row& step);
    bool dequeue(const step::Row& step);
    // Nothing if the transaction must abort. If not, whether it has the row.
    std::optional<bool> take_row(const step::Row& step, std::uint32_t relation, std::uint64_t row);
    bool check(LockResult result);
    bool fail(Failure failure);
    bool check_for_interrupt();

    Session& session_;
    BackendListener* listener_;
    const Workload& workload_;
    Waiter& waiter_;
    LockManager& locks_;
    BufferManager& buffers_;
    DescriptorCache files_;
    BackendMemory memory_;
    WorkSplit work_;

    // Of the current transaction.
    Outcome outcome_;
    Random* random_ = nullptr;
    TransactionKeys keys_{workload_};
    std::uint32_t tenant_ = 0;
    std::size_t steps_done_ = 0;
    Duration computed_{};
    const Transaction* transaction_ = nullptr;
    mutable std::optional<Duration> whole_cost_; // Found only if progress() is asked for.
};

}
