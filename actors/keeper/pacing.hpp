#pragma once

#include <algorithm>

#include "actors/role.hpp"

namespace quipu {

/// Whether the time has come. If not, the actor will be woken when it does.
inline bool has_come(instant time, outbox& out) {
  if (out.now < time) {
    out.wake_at(time);
  }
  return out.now >= time;
}

inline duration time_for(std::size_t bytes, std::size_t bytes_per_second) {
  return duration{std::chrono::seconds{bytes}} / std::max<std::size_t>(bytes_per_second, 1);
}

/// The wait before trying again what could not be had, when the last wait was `previous`.
inline duration longer_wait(duration previous) {
  return std::clamp<duration>(2 * previous, std::chrono::seconds{1}, std::chrono::seconds{16});
}

/// How long a job rests after its own disk has failed it.
inline constexpr duration rest_after_failure = std::chrono::milliseconds{500};

/// Numbers a keeper's requests, so that no answer is taken for another's, even across a restart.
class request_ids {
public:
  explicit request_ids(std::uint64_t seed) : last_{seed} {}

  std::uint64_t next(instant now) { return last_ += 1 + now.time_since_epoch().count(); }

private:
  std::uint64_t last_;
};

}  // namespace quipu
