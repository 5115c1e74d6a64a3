#include "page_observer.hpp"

namespace pgcontend::exploring {

void PageObserver::pinned(Actor actor, const Pin& pin) {
    interleaver_.drain_stores();
    pins_[actor].push_back(pin);
    check();
}

PageObserver::Pin PageObserver::unpins(Actor actor, std::size_t index) {
    check();
    const Pin pin = pins_[actor][index];
    pins_[actor].erase(pins_[actor].begin() + static_cast<std::ptrdiff_t>(index));
    return pin;
}

bool PageObserver::has_hot_pin(Actor actor, BufferId buffer) const {
    const HotPins::Row* const row = pool_.hot_pins.row_of(actor);
    return row != nullptr &&
           std::ranges::any_of(*row, [&](const auto& pin) { return pin.peek() == buffer + 1; });
}

void PageObserver::check() const {
    const std::vector<BufferStatus> buffers = pool_.status();
    for (std::size_t first = 0; first < buffers.size(); ++first)
        for (std::size_t second = first + 1; second < buffers.size(); ++second)
            if (buffers[first].used && buffers[second].used &&
                buffers[first].block == buffers[second].block)
                interleaver_.fail(fmt::format("page {} is in two buffers, {} and {}",
                                              buffers[first].block, first, second));

    for (Actor actor = 0; actor < most_actors; ++actor) {
        for (const Pin& pin : pins_[actor]) {
            const BufferStatus& buffer = buffers.at(pin.buffer);
            if (!buffer.used || buffer.block != pin.page.block || buffer.pinning_backends == 0)
                interleaver_.fail(fmt::format(
                    "buffer {} lost page {} or its pin, though backend {} has it pinned",
                    pin.buffer, pin.page.block, actor));
        }
    }
}

}
