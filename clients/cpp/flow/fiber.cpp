#include "clients/cpp/flow/fiber.hpp"

#include <vector>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cxxabi.h>

#include "messages/limits.hpp"

namespace quipu::flow {
namespace {

namespace boost_context = boost::context;

constexpr std::size_t stack_bytes = 256_KiB;
constexpr std::size_t most_spare_stacks = 4096;

/// Mapping a stack costs far more than a whole run does.
class stack_pool {
public:
  stack_pool() = default;
  stack_pool(stack_pool&&) = delete;

  ~stack_pool() {
    for (auto& each : spare_) {
      source_.deallocate(each);
    }
  }

  boost_context::stack_context take() {
    if (spare_.empty()) {
      return source_.allocate();
    }
    const auto last = spare_.back();
    spare_.pop_back();
    return last;
  }

  void give_back(boost_context::stack_context used) {
    spare_.size() < most_spare_stacks ? spare_.push_back(used) : source_.deallocate(used);
  }

private:
  boost_context::protected_fixedsize_stack source_{stack_bytes};
  std::vector<boost_context::stack_context> spare_;
};

struct borrowed_stack {
  boost_context::stack_context stack;

  boost_context::stack_context allocate() const { return stack; }
  static void deallocate(boost_context::stack_context& /*same*/) {}
};

thread_local stack_pool stacks;
thread_local const fiber* current_fiber = nullptr;

}  // namespace

struct fiber::state {
  /// The Itanium C++ ABI's `__cxa_eh_globals`. A thread has one, and a fiber that waits inside a
  /// catch block needs its own.
  struct exception_state {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  std::function<void()> body;
  boost_context::stack_context stack = stacks.take();
  boost_context::fiber inside;
  boost_context::fiber outside;
  exception_state exceptions;
};

fiber::fiber(std::function<void()> body) : state_{std::make_unique<state>(std::move(body))} {
  state_->inside = {std::allocator_arg, borrowed_stack{state_->stack},
                    [own = state_.get()](boost_context::fiber&& caller) {
                      own->outside = std::move(caller);
                      own->body();
                      return std::move(own->outside);
                    }};
}

// Boost would unwind the stack with an exception, and end the process if that were swallowed.
fiber::~fiber() {
  std::construct_at(&state_->inside);
  stacks.give_back(state_->stack);
}

void fiber::resume() {
  auto& of_thread = *reinterpret_cast<state::exception_state*>(abi::__cxa_get_globals());
  const fiber* outer = std::exchange(current_fiber, this);
  std::swap(of_thread, state_->exceptions);
  state_->inside = std::move(state_->inside).resume();
  std::swap(of_thread, state_->exceptions);
  current_fiber = outer;
}

void fiber::yield() {
  state_->outside = std::move(state_->outside).resume();
}

bool fiber::has_ended() const {
  return !state_->inside;
}

bool fiber::is_current() const {
  return current_fiber == this;
}

}  // namespace quipu::flow
