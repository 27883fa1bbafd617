#include "clients/cpp/silence_watch.hpp"

#include <algorithm>

namespace quipu {
namespace {

using namespace std::chrono_literals;

constexpr unsigned ticks_in(duration span) {
  return span / silence_watch::tick_period;
}

constexpr unsigned most_doublings = 4;

}  // namespace

silence_watch::silence_watch(bool has_alternatives)
    : patience_ticks_{ticks_in(has_alternatives ? 150ms : 10s)} {}

void silence_watch::heard() {
  departures_ = 0;
  restart();
}

void silence_watch::restart() {
  quiet_ticks_ = 0;
  probed_ = false;
}

silence_watch::verdict silence_watch::tick(bool urgent) {
  ++quiet_ticks_;
  if (!probed_ && quiet_ticks_ >= ticks_in(urgent ? 250ms : 2s)) {
    probed_ = true;
    quiet_ticks_ = 0;
    return verdict::probe;
  }
  if (probed_ && quiet_ticks_ >= patience_ticks_ << departures_) {
    departures_ = std::min(departures_ + 1, most_doublings);
    return verdict::leave;
  }
  return verdict::wait;
}

}  // namespace quipu
