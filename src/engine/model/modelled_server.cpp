#include "pgcontend/engine/model/modelled_server.hpp"

#include "modelled_cluster.hpp"

namespace pgcontend {

struct ModelledServer::Parts {
    Parts(const Machine& machine, const Settings& settings, const Workload& workload,
          BackendListener& listener)
        : memory(record_memory_trace(settings, workload)), traffic(traffic_of(settings, workload)),
          model({machine, settings, workload, memory, traffic}, &listener) {}

    MemoryTrace memory;
    LockTraffic traffic;
    ModelledCluster model;
};

ModelledServer::ModelledServer(const Machine& machine, const Settings& settings,
                               const Workload& workload, BackendListener& listener)
    : parts_(std::make_unique<Parts>(machine, settings, workload, listener)) {
    parts_->model.cluster.start(workload, Duration::zero());
    for (Slot slot = 0; slot < parts_->model.population.backends; ++slot)
        parts_->model.launch(slot);
}

ModelledServer::~ModelledServer() = default;

Duration ModelledServer::time() const {
    return parts_->model.machine.now() - EventScheduler::epoch;
}

void ModelledServer::run_until(Duration time) {
    parts_->model.machine.run(EventScheduler::epoch + time);
}

void ModelledServer::cancel(Slot slot) {
    parts_->model.cluster.wait_slots()[slot].interrupt();
}

void ModelledServer::invalidate_plan(const Transaction& cached, const Transaction& replanned) {
    for (Backend& backend : parts_->model.backends)
        backend.invalidate_plan(cached, replanned);
}

void ModelledServer::stop() {
    parts_->model.stop();
}

std::vector<LockStatus> ModelledServer::contested_locks() const {
    return parts_->model.cluster.locks().table.contested();
}

std::uint64_t ModelledServer::effort() const {
    return parts_->model.machine.effort();
}

}
