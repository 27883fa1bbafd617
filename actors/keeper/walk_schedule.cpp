#include "actors/keeper/walk_schedule.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

constexpr duration least_pause = 100ms;
/// By cause. An item takes a few microseconds to walk.
constexpr std::array<duration, raw(walk_cause::retry) + 1> pause_per_item{0us, 50us, 100us, 400us,
                                                                          100us};

}  // namespace

void walk_schedule::request(walk_cause cause, const term_range& terms) {
  auto& wanted = causes_[raw(cause)].terms;
  wanted =
      wanted ? term_range{std::min(wanted->first, terms.first), std::max(wanted->last, terms.last)}
             : terms;
}

std::optional<walk_schedule::due_walk> walk_schedule::take_due(outbox& out) {
  // The one that has been free to go for longest, so that no cause starves the others.
  pending* chosen = nullptr;
  for (auto& each : causes_) {
    if (each.terms && (chosen == nullptr || each.not_before < chosen->not_before)) {
      chosen = &each;
    }
  }
  if (chosen == nullptr || !has_come(chosen->not_before, out)) {
    return std::nullopt;
  }
  const due_walk due{static_cast<walk_cause>(chosen - causes_.data()), *chosen->terms};
  for (auto& each : causes_) {
    if (each.terms && due.terms.first <= each.terms->first && each.terms->last <= due.terms.last) {
      each.terms.reset();
    }
  }
  return due;
}

void walk_schedule::finished(walk_cause cause, std::size_t items, instant now) {
  causes_[raw(cause)].not_before =
      now + least_pause + pause_per_item[raw(cause)] * static_cast<std::int64_t>(items);
}

void walk_schedule::retry(const term_range& terms, instant now) {
  pending& retried = causes_[raw(walk_cause::retry)];
  if (!retried.terms) {
    const bool failing_again = now < retried.not_before + 2 * retry_wait_;
    retry_wait_ = longer_wait(failing_again ? retry_wait_ : duration{});
    retried.not_before = std::max(retried.not_before, now + retry_wait_);
  }
  request(walk_cause::retry, terms);
}

}  // namespace quipu
