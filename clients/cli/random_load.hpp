#pragma once

#include <algorithm>
#include <random>
#include <string>

#include "messages/limits.hpp"

namespace quipu {

/// Random choices, and incompressible records that cost one copy each.
class random_load {
public:
  explicit random_load(std::size_t record_bytes)
      : record_bytes_{record_bytes}, pool_(record_bytes + starts, '\0') {
    std::ranges::generate(pool_, [&] { return static_cast<char>(random_()); });
  }

  std::uint64_t below(std::uint64_t bound) { return bound == 1 ? 0 : random_() % bound; }
  std::string data() { return pool_.substr(below(starts), record_bytes_); }

private:
  static constexpr std::size_t starts = 1_MiB;

  std::mt19937_64 random_{std::random_device{}()};
  std::size_t record_bytes_;
  std::string pool_;
};

}  // namespace quipu
