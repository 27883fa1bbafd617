#pragma once

#include <chrono>
#include <cstdint>

#include "messages/ids.hpp"

namespace quipu {

/// Decides when a node that owes answers has been quiet for too long. It counts ticks rather than
/// time, so a stall of the client's own thread is not held against the node.
class silence_watch {
public:
  enum class verdict : std::uint8_t { wait, probe, leave };

  static constexpr duration tick_period = std::chrono::milliseconds{50};

  /// A node that has no alternative is given far longer to answer a probe.
  explicit silence_watch(bool has_alternatives);

  void heard();
  /// For a new connection. A cluster that is merely slow gets more time after each `leave`.
  void restart();
  /// `urgent` is false if all that is open is reads that wait for a record.
  verdict tick(bool urgent);

private:
  unsigned patience_ticks_;
  unsigned quiet_ticks_ = 0;
  unsigned departures_ = 0;
  bool probed_ = false;
};

}  // namespace quipu
