#pragma once

#include <algorithm>

#include "messages/ids.hpp"
#include "messages/order.capnp.h"

namespace quipu {

/// Gives each cut of a term a log time that is later than that of all before it.
class cut_clock {
public:
  explicit cut_clock(log_time start) : last_{start} {}

  void set(wire::Clock::Reader clock) { offset_ = duration{clock.getOffset()}; }

  /// The time of the first of `count` cuts, which are a microsecond apart.
  log_time stamp(instant now, std::uint32_t count) {
    const log_time first =
        std::max(last_ + duration{1}, log_time{now.time_since_epoch() + offset_});
    last_ = first + duration{count - 1};
    return first;
  }

  log_time last() const { return last_; }

private:
  log_time last_;
  duration offset_{};
};

}  // namespace quipu
