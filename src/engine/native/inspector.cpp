#include "pgcontend/engine/native/inspector.hpp"

#include "../manifest.hpp"
#include "pgcontend/backend/cluster.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/shmem/segment.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace pgcontend {
namespace {

std::string only_live_segment() {
    const std::vector<std::string> names = live_segments();
    if (names.empty())
        throw InputError("there is no segment: no \"pgcontend run\" of yours is running");
    if (names.size() > 1)
        throw InputError(fmt::format("{} runs are going; name one of their segments: {}",
                                     names.size(), fmt::join(names, ", ")));
    return names.front();
}

Manifest checked_manifest(const std::string& name, const SegmentView& view) {
    try {
        Manifest manifest = Manifest::parse(view.manifest());
        if (Cluster::bytes(manifest.settings, manifest.population) != view.body().size())
            throw std::runtime_error("its size does not match its settings");
        return manifest;
    } catch (const std::exception& error) {
        throw InputError(fmt::format("segment \"{}\" cannot be read: {}", name, error.what()));
    }
}

// Cluster takes writable memory, but its readers only read; the mapping enforces that.
std::span<std::byte> without_const(std::span<const std::byte> bytes) {
    return {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

}

struct Inspector::Parts {
    explicit Parts(std::string segment_name)
        : name(std::move(segment_name)), view(name), manifest(checked_manifest(name, view)),
          cluster(manifest.settings, manifest.population, without_const(view.body())) {}

    std::string name;
    SegmentView view;
    Manifest manifest;
    Cluster cluster;
};

Inspector::Inspector(std::string segment_name)
    : parts_(std::make_unique<Parts>(segment_name.empty() ? only_live_segment()
                                                          : std::move(segment_name))) {}

Inspector::~Inspector() = default;

bool Inspector::is_running() const {
    return parts_->view.is_live();
}

Snapshot Inspector::snapshot(Views views) const {
    const Cluster& cluster = parts_->cluster;
    Snapshot snapshot;
    snapshot.segment = parts_->name;
    snapshot.postmaster_pid = parts_->view.postmaster_pid();
    snapshot.views = views;
    snapshot.so_far = parts_->manifest.result(cluster.totals());
    snapshot.lock_table = cluster.lock_table_fill();
    snapshot.backends = cluster.backend_status();
    const auto awaits_lock = [](const BackendStatus& backend) {
        return name(backend.wait_event).type == "Lock";
    };
    if (views.locks || std::ranges::any_of(snapshot.backends, awaits_lock))
        snapshot.locks = cluster.lock_status();
    if (views.buffers) snapshot.buffers = by_relation(cluster.buffer_status());
    return snapshot;
}

}
