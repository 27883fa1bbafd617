#pragma once

#include <iterator>
#include <random>

#include "messages/ids.hpp"

namespace quipu::simulation {

using namespace std::chrono_literals;

/// Seeded choices. The standard's distributions differ between libraries, so it uses none.
class dice {
public:
  explicit dice(std::uint64_t seed) : bits_{seed} {}

  std::uint64_t roll() { return bits_(); }
  std::uint64_t below(std::uint64_t bound) { return roll() % bound; }
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  bool one_in(std::uint64_t times) { return below(times) == 0; }

  duration between(duration low, duration high) {
    return low + duration{below((high - low).count() + 1)};
  }

  /// As likely to be near `low` as near `high`, or in any order of magnitude between them.
  duration spread(duration low, duration high) {
    const auto doublings = below(std::bit_width(static_cast<std::uint64_t>(high / low)));
    return between(low * (1LL << doublings), std::min<duration>(high, low * (2LL << doublings)));
  }

  template <class Range>
  auto& pick(Range& choices) {
    return *std::next(std::begin(choices), below(std::size(choices)));
  }

  template <class Value>
  Value any_of(std::initializer_list<Value> choices) {
    return pick(choices);
  }

private:
  std::mt19937_64 bits_;
};

}  // namespace quipu::simulation
