#include "actors/keeper/mender.hpp"

namespace quipu {
namespace {

constexpr duration refresh_period = std::chrono::milliseconds{100};
constexpr int mends_per_step = 32;

}  // namespace

std::vector<frame_key> mender::refresh(instant now) {
  std::vector<frame_key> changed;
  if (now < refresh_at_) {
    return changed;
  }
  refresh_at_ = now + refresh_period;
  const auto known = std::exchange(damaged_, journal_.damaged());
  std::ranges::set_symmetric_difference(known, damaged_, std::back_inserter(changed));
  if (!std::ranges::includes(known, damaged_)) {
    retry_soon();
  }
  return changed;
}

void mender::retry_soon() {
  round_at_ = {};
  round_wait_ = {};
}

void mender::step(const std::function<bool(const frame_key&)>& below_floor, outbox& out) {
  if (damaged_.empty() || !courier_.idle() || !has_come(round_at_, out)) {
    return;
  }
  std::vector<wanted_frame> wanted;
  auto key = std::ranges::lower_bound(damaged_, next_);
  for (int count = 0; key != damaged_.end() && count < mends_per_step; ++key, ++count) {
    // A walk drops a cut that is below the floor; and a second read may succeed.
    const bool needless = key->lane.shard == metalog_shard && below_floor(*key);
    if (const auto again = journal_.read(*key); !needless && !again &&
                                                again.error().code == error_code::damaged &&
                                                journal_.has_room_to_mend(*key)) {
      wanted.push_back({.batch = {*key}, .thinned_will_do = below_floor(*key)});
    }
  }
  courier_.fetch(wanted);
  next_ = key == damaged_.end() ? frame_key{} : *key;
  if (key == damaged_.end()) {
    round_wait_ = longer_wait(round_wait_);
    round_at_ = out.now + round_wait_;
  }
  out.wake_at(out.now);
}

}  // namespace quipu
