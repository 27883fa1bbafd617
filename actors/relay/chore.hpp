#pragma once

#include <utility>

#include "actors/library/service.hpp"

namespace quipu::relay {

/// Runs an action a short pause after it is asked for, however often it is asked for meanwhile.
class chore {
public:
  chore(service_context& context, std::function<void()> action)
      : context_{context}, action_{std::move(action)} {}

  void start() {
    if (!std::exchange(started_, true)) {
      context_.at(context_.now() + length, [this] {
        started_ = false;
        action_();
      });
    }
  }

private:
  static constexpr duration length = std::chrono::milliseconds{100};

  service_context& context_;
  std::function<void()> action_;
  bool started_ = false;
};

}  // namespace quipu::relay
