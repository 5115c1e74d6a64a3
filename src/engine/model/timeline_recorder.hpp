#pragma once

#include "pgcontend/backend/listener.hpp"
#include "pgcontend/stats/prediction.hpp"

#include <map>

namespace pgcontend {

// Each backend's transactions and waits, from when measuring began until there are too many.
class TimelineRecorder final : public BackendListener {
public:
    void restart(Instant time) {
        spans_.clear();
        origin_ = time;
    }
    const std::vector<TimeSpan>& spans() const { return spans_; }

    void on_begin(Slot slot, const Client&, const Transaction& transaction) override {
        if (!open_[slot].empty()) close(slot); // It is being tried again.
        open_[slot].push_back({transaction.name, now()});
    }
    void on_step(Slot, std::size_t) override {}
    void on_wait(Slot slot, WaitEvent event, bool is_waiting) override {
        if (!is_waiting) return close(slot);
        open_[slot].push_back(
            {std::string(name(event).type) + ':' + std::string(name(event).event), now()});
    }
    void on_ending(Slot, const Outcome&) override {}
    void on_served(Slot slot, const Client&) override { close(slot); }

private:
    void close(Slot slot) {
        auto [name, since] = std::move(open_[slot].back());
        open_[slot].pop_back();
        since = std::max(since, origin_);
        if (since < now() && spans_.size() < TimeSpan::most_in_a_run)
            spans_.push_back({slot, std::move(name), since - origin_, now() - since});
    }

    Instant origin_ = never;
    std::map<Slot, std::vector<std::pair<std::string, Instant>>> open_;
    std::vector<TimeSpan> spans_;
};

}
