#pragma once

#include <random>

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// The work that needs no other node: the journal's maintenance, and scrubbing.
class upkeep {
public:
  upkeep(journal& frames, metrics& counters, std::size_t scrub_bytes_per_second, std::uint64_t seed)
      : journal_{frames},
        metrics_{counters},
        scrub_bytes_per_second_{scrub_bytes_per_second},
        random_{seed} {}

  void step(outbox& out);
  void measure_again() { measured_ = false; }
  std::uint64_t scrub_passes() const { return scrub_passes_; }
  /// Why maintenance last failed, unless it has succeeded since.
  const std::optional<error>& failure() const { return failure_; }

private:
  void maintain(outbox& out);
  void scrub(outbox& out);
  void measure(outbox& out);

  journal& journal_;
  metrics& metrics_;
  std::size_t scrub_bytes_per_second_;
  std::mt19937_64 random_;
  std::optional<error> failure_;
  instant maintain_at_{};
  instant scrub_at_{};
  instant measure_at_{};
  bool measured_ = false;
  std::size_t lost_segments_ = 0;
  std::uint64_t scrub_passes_ = 0;
};

}  // namespace quipu
