#pragma once

#include <functional>
#include <memory>

namespace quipu::flow {

/// A function with a stack of its own, which stays on the thread that made it. Destroying one that
/// has not ended frees the stack without unwinding it.
class fiber {
public:
  /// `body` must not throw. It starts at the first `resume`.
  explicit fiber(std::function<void()> body);
  fiber(fiber&&) = delete;
  ~fiber();

  /// Runs it until it yields or ends.
  void resume();
  /// From inside it.
  void yield();
  bool has_ended() const;
  /// Whether the caller is inside it.
  bool is_current() const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace quipu::flow
