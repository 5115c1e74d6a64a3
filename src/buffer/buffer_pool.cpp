#include "pgcontend/buffer/buffer_pool.hpp"

#include "pgcontend/buffer/replacement.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

BufferPool::BufferPool(Layout& layout, const Settings& settings, std::uint32_t backends)
    : descriptors(layout.take<BufferDescriptor>("buffer_descriptors", settings.shared_buffers,
                                                {"the descriptor", descriptor_members})),
      io_done(layout.take<ConditionVariable>("buffer_descriptors", settings.shared_buffers,
                                             {"the buffers' condition variables for I/O"})),
      pages(layout.take<Shared<Page>>("buffer_pages", settings.shared_buffers, {"the contents"})),
      protocol(chosen_design<BufferStateDesign>(settings).make()),
      mapping(layout, settings, backends,
              chosen_design<ReplacementDesign>(settings).has_placeholders ? backends : 0),
      hot_pins(layout, settings.hot_pins ? backends : 0),
      clock(layout, settings, descriptors, *protocol, hot_pins),
      replacement(chosen_design<ReplacementDesign>(settings).make(layout, settings)) {}

BufferPool::~BufferPool() = default;

std::vector<BufferStatus> BufferPool::status() const {
    std::vector<BufferStatus> rows;
    rows.reserve(descriptors.size());
    for (const BufferDescriptor& descriptor : descriptors) {
        const BufferState state = descriptor.state.peek();
        const PageTag tag = descriptor.tag.peek();
        rows.push_back({state.has(BufferState::tagged), tag.relation, tag.block, state.pins(),
                        std::min(state.usage(), BufferState::max_usage),
                        state.has(BufferState::dirty)});
    }
    hot_pins.for_each([&rows](BufferId buffer) {
        if (buffer < rows.size()) ++rows[buffer].pinning_backends;
    });
    return rows;
}

bool BufferPool::is_idle() const {
    std::uint64_t tagged = 0;
    for (BufferId buffer = 0; buffer < clock.first_unused(); ++buffer) {
        const BufferDescriptor& descriptor = descriptors[buffer];
        const BufferState state = descriptor.state.peek();
        if (state.pins() != 0 || state.has(BufferState::locked) ||
            state.has(BufferState::io_in_progress) || !descriptor.content.is_idle() ||
            !state.content_lock().is_idle())
            return false;
        if (!state.has(BufferState::tagged)) continue;
        if (mapping.find(HashedPage(descriptor.tag.peek())) != buffer) return false;
        ++tagged;
    }
    bool has_hot_pins = false;
    hot_pins.for_each([&](BufferId) { has_hot_pins = true; });
    return !has_hot_pins && tagged == mapping.size() && mapping.partition_locks().are_idle() &&
           replacement->is_idle();
}

}
