#pragma once

#include "pgcontend/backend/listener.hpp"
#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/lock/status.hpp"

#include <memory>

namespace pgcontend {

// A modelled run that its caller advances and looks into, where predict() runs one to a result.
// It has no warm-up, and its OIDs are taken as known.
class ModelledServer {
public:
    // `settings` has max_connections fitted, and the work solved. All four outlive this.
    ModelledServer(const Machine& machine, const Settings& settings, const Workload& workload,
                   BackendListener& listener);
    ~ModelledServer();

    // Times count from the start. In a listener, it is that backend's own.
    Duration time() const;
    void run_until(Duration time);
    // Ends what the backend is doing, and it does no more.
    void cancel(Slot slot);
    // Each backend plans this transaction of the workload anew, once.
    void invalidate_plan(const Transaction& cached, const Transaction& replanned);
    // Every backend aborts, while the clock stands still.
    void stop();

    std::vector<LockStatus> contested_locks() const;
    // What the run has cost the host, in shared memory accesses or the like.
    std::uint64_t effort() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}
