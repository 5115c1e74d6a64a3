#include "pgcontend/platform/fibers.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <utility>

namespace pgcontend {

namespace context = boost::context;

namespace {

// Nothing that runs on a fiber recurses, and thousands of stacks must fit in the address space.
constexpr std::size_t stack_bytes = std::size_t{256} << 10;

// Hands Boost a stack that stays ours to free.
struct LentStack {
    context::stack_context stack;

    context::stack_context allocate() const { return stack; }
    static void deallocate(context::stack_context&) {}
};

}

struct Fibers::Fiber {
    // AddressSanitizer must know which stack is in use, to clean up after an exception.
    void announce_switch([[maybe_unused]] const Fiber& next) {
#ifdef __SANITIZE_ADDRESS__
        __sanitizer_start_switch_fiber(finished ? nullptr : &fake_stack, next.bottom, next.bytes);
#endif
    }
    void confirm_switch([[maybe_unused]] Fiber& previous) const {
#ifdef __SANITIZE_ADDRESS__
        __sanitizer_finish_switch_fiber(fake_stack, &previous.bottom, &previous.bytes);
#endif
    }

    Fiber() : suspended() {}
    ~Fiber() {
        if (stack.sp == nullptr) return;
#ifdef __SANITIZE_ADDRESS__
        // Abandoned frames leave their red zones behind.
        ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack.sp) - stack.size, stack.size);
#endif
        context::protected_fixedsize_stack().deallocate(stack);
    }

    union {
        context::fiber suspended; // In a union so that it is never destroyed, which would unwind.
    };
    context::stack_context stack;
    std::function<void()> body;
    bool finished = false;

    // For AddressSanitizer.
    const void* bottom = nullptr;
    std::size_t bytes = 0;
    void* fake_stack = nullptr;
};

Fibers::Fibers() {
    fibers_.push_back(std::make_unique<Fiber>());
}

Fibers::~Fibers() = default;

Fibers::Id Fibers::spawn(std::function<void()> body) {
    const auto id = static_cast<Id>(fibers_.size());
    Fiber& fiber = *fibers_.emplace_back(std::make_unique<Fiber>());
    fiber.body = std::move(body);
    fiber.stack = context::protected_fixedsize_stack(stack_bytes).allocate();

    fiber.bottom = static_cast<char*>(fiber.stack.sp) - fiber.stack.size;
    fiber.bytes = fiber.stack.size;

    // Stacks that all begin at one page offset would compete for a few sets of the cache.
    context::stack_context staggered = fiber.stack;
    const std::size_t stagger = std::size_t{id % 16} * 256;
    staggered.sp = static_cast<char*>(staggered.sp) - stagger;
    staggered.size -= stagger;

    fiber.suspended = context::fiber(std::allocator_arg, LentStack{staggered},
                                     [this, &fiber](context::fiber&& resumer) {
                                         fiber.confirm_switch(*fibers_[previous_]);
                                         fibers_[previous_]->suspended = std::move(resumer);
                                         try {
                                             fiber.body();
                                         } catch (...) {
                                             thrown_ = std::current_exception();
                                         }
                                         fiber.finished = true;
                                         previous_ = std::exchange(current_, host);
                                         fiber.announce_switch(*fibers_[host]);
                                         return std::move(fibers_[host]->suspended);
                                     });
    return id;
}

void Fibers::switch_to(Id next) {
    if (next == current_) return;
    previous_ = std::exchange(current_, next);
    fibers_[previous_]->announce_switch(*fibers_[next]);
    context::fiber resumer = std::move(fibers_[next]->suspended).resume();
    fibers_[current_]->confirm_switch(*fibers_[previous_]);
    fibers_[previous_]->suspended = std::move(resumer);
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

bool Fibers::is_finished(Id fiber) const {
    return fibers_[fiber]->finished;
}

}
