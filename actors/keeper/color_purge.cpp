#include "actors/keeper/color_purge.hpp"

#include "actors/keeper/dropping.hpp"

namespace quipu {
namespace {

constexpr std::size_t purge_step_frames = 1024;
/// Frames that were on their way may be written after a pass, so passes go on, ever more rarely.
constexpr duration shortest_purge_rest = std::chrono::seconds{1};
constexpr duration longest_purge_rest = std::chrono::minutes{10};

frame_key first_key_of(color_id color) {
  return key_range::of(color, term_id{0}, max_term).first;
}

}  // namespace

void color_purge::set_colors(std::set<color_id> existing, color_id last) {
  if (existing != existing_ || last != last_) {
    existing_ = std::move(existing);
    last_ = last;
    look_again();
  }
}

void color_purge::look_again() {
  next_ = {};
  resume_at_ = {};
  rest_ = {};
}

void color_purge::step(walk_budget& budget, outbox& out) {
  if (last_ == color_id{0} || out.now < resume_at_) {
    return;
  }
  if (const auto range = next_range(); !range) {
    next_ = {};
    rest_ = std::clamp(2 * rest_, shortest_purge_rest, longest_purge_rest);
    resume_at_ = out.now + rest_;
  } else if (drop_some(*range, budget, out)) {
    out.wake_at(out.now);
  } else {
    resume_at_ = out.now + rest_after_failure;
  }
}

std::optional<key_range> color_purge::next_range() const {
  color_id first = next_.lane.color;
  while (existing_.contains(first)) {
    first = color_id{raw(first) + 1};
  }
  if (first > last_) {
    return std::nullopt;
  }
  const auto above = existing_.upper_bound(first);
  const color_id last =
      above == existing_.end() ? last_ : std::min(last_, color_id{raw(*above) - 1});
  return key_range{std::max(next_, first_key_of(first)),
                   key_range::of(last, term_id{0}, max_term).last};
}

result<> color_purge::drop_some(const key_range& range, walk_budget& budget, outbox& out) {
  return journal_.list(range, purge_step_frames)
      .and_then([&](const std::vector<listed_frame>& stored) {
        std::vector<frame_key> dead(stored.size());
        std::ranges::transform(stored, dead.begin(), &listed_frame::key);
        budget.spend({.items = dead.size(), .wrote = !dead.empty()}, out.now);
        return drop_with_aux(journal_, dead, out).map([&] {
          dropped_ += dead.size();
          next_ = dead.size() == purge_step_frames
                      ? after(dead.back())
                      : first_key_of(color_id{raw(range.last.lane.color) + 1});
        });
      });
}

}  // namespace quipu
