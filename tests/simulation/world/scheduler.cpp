#include "tests/simulation/world/scheduler.hpp"

#include <algorithm>

#include "tests/simulation/world/violation.hpp"

namespace quipu::simulation {

constexpr std::uint64_t most_events = 3'000'000;

void scheduler::at(instant time, std::function<void()> action) {
  demand(++serial_ < most_events, promise::bounded, "something spins: {} events", most_events);
  if (free_slots_.empty()) {
    free_slots_.push_back(actions_.size());
    actions_.emplace_back();
  }
  actions_[free_slots_.back()] = std::move(action);
  heap_.push_back({std::max(time, now_), serial_, free_slots_.back()});
  free_slots_.pop_back();
  std::ranges::push_heap(heap_, std::greater{});
}

bool scheduler::run_until(const std::function<bool()>& done, duration limit) {
  const instant end = now_ + limit;
  while (!done()) {
    if (heap_.empty() || heap_.front().time > end) {
      now_ = end;
      return false;
    }
    run_next();
  }
  return true;
}

void scheduler::run_for(duration span) {
  run_until([] { return false; }, span);
}

void scheduler::run_next() {
  std::ranges::pop_heap(heap_, std::greater{});
  const event next = heap_.back();
  heap_.pop_back();
  now_ = next.time;
  free_slots_.push_back(next.slot);
  std::exchange(actions_[next.slot], nullptr)();
}

}  // namespace quipu::simulation
