#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "messages/ids.hpp"

namespace quipu {

/// Counts latencies in fixed space: exactly below 2,048 us, and to within 0.1% above.
class latency_histogram {
public:
  void add(duration latency) {
    const auto value = std::min<std::uint64_t>(latency.count(), most_microseconds);
    const std::uint64_t shift = std::bit_width(value / (2 * steps));
    ++counts_[shift * steps + (value >> shift)];
    ++total_;
  }

  /// The least latency that this fraction of the samples does not exceed.
  duration quantile(double fraction) const {
    const auto rank = static_cast<std::uint64_t>(std::ceil(fraction * static_cast<double>(total_)));
    std::uint64_t index = 0;
    for (std::uint64_t seen = counts_[0]; seen < rank;) {
      seen += counts_[++index];
    }
    const std::uint64_t shift = index < steps ? 0 : index / steps - 1;
    return duration{(index - shift * steps) << shift};
  }

  std::uint64_t total() const { return total_; }

private:
  static constexpr std::uint64_t steps = 1024;
  static constexpr std::uint64_t most_microseconds = 0xffff'ffff;

  std::vector<std::uint64_t> counts_ =
      std::vector<std::uint64_t>((std::bit_width(most_microseconds / steps) + 1) * steps);
  std::uint64_t total_ = 0;
};

}  // namespace quipu
