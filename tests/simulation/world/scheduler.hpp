#pragma once

#include <functional>
#include <vector>

#include "messages/ids.hpp"

namespace quipu::simulation {

/// Simulated time, which starts at zero. Events that are due together run in the order given.
class scheduler {
public:
  instant now() const { return now_; }
  void at(instant time, std::function<void()> action);
  void in(duration delay, std::function<void()> action) { at(now_ + delay, std::move(action)); }

  /// Runs events until `done`, and says whether that came within `limit`.
  bool run_until(const std::function<bool()>& done, duration limit);
  void run_for(duration span);

private:
  struct event {
    instant time;
    std::uint64_t serial = 0;
    std::size_t slot = 0;

    auto operator<=>(const event&) const = default;
  };

  void run_next();

  instant now_;
  std::uint64_t serial_ = 0;
  std::vector<event> heap_;
  /// By slot, so that sifting the heap moves no closures.
  std::vector<std::function<void()>> actions_;
  std::vector<std::size_t> free_slots_;
};

}  // namespace quipu::simulation
