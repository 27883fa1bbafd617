#pragma once

#include "actors/keeper/pacing.hpp"
#include "messages/limits.hpp"

namespace quipu {

/// Bounds the share of a core and of the disk that the walks of all colors take together. Each step
/// is charged several times what it should take, and steps wait while the debt is too high.
class walk_budget {
public:
  struct work {
    std::size_t items = 0;
    std::size_t read_bytes = 0;
    bool wrote = false;
  };

  bool allows(instant now) const { return paid_at_ <= now + credit; }

  void spend(const work& done, instant now) {
    paid_at_ = std::max(paid_at_, now) + per_step +
               per_item * static_cast<std::int64_t>(done.items) +
               time_for(done.read_bytes, 256_MiB) + (done.wrote ? per_write : duration{});
  }

  void wake_when_renewed(outbox& out) const {
    if (!allows(out.now)) {
      out.wake_at(paid_at_ - credit / 2);
    }
  }

private:
  static constexpr duration credit = std::chrono::milliseconds{50};
  static constexpr duration per_step = std::chrono::milliseconds{1};
  static constexpr duration per_item = std::chrono::microseconds{10};
  static constexpr duration per_write = std::chrono::milliseconds{8};

  instant paid_at_{};
};

}  // namespace quipu
