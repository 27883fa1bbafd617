#pragma once

#include <functional>

#include "actors/keeper/courier.hpp"

namespace quipu {

/// Has the courier replace the journal's damaged frames. One that no source can supply stays
/// damaged, and is tried again less and less often.
class mender {
public:
  mender(journal& frames, courier& fetcher) : journal_{frames}, courier_{fetcher} {}

  /// Asks the journal what is damaged, at a bounded rate. Returns the frames that have become
  /// damaged, or have ceased to be, since the last time.
  std::vector<frame_key> refresh(instant now);
  const std::vector<frame_key>& damaged() const { return damaged_; }
  void retry_soon();
  void step(const std::function<bool(const frame_key&)>& below_floor, outbox& out);

private:
  journal& journal_;
  courier& courier_;
  std::vector<frame_key> damaged_;
  instant refresh_at_{};
  /// Where the round over `damaged_` goes on.
  frame_key next_;
  instant round_at_{};
  duration round_wait_{};
};

}  // namespace quipu
