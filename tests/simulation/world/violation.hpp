#pragma once

#include <stdexcept>

#include <fmt/format.h>

namespace quipu::simulation {

/// The six promises in their order, and the two things that are expected besides.
enum class promise : std::uint8_t {
  synced = 1,
  durable,
  linearizable,
  once_in_order,
  clock_free,
  bounded,
  no_crash,
  progress,
};

/// Ends a run.
struct violation : std::runtime_error {
  violation(promise which, const std::string& how) : std::runtime_error{how}, broken{which} {}

  promise broken;
};

template <class... Values>
void demand(bool holds, promise which, const char* otherwise, const Values&... values) {
  if (!holds) [[unlikely]] {
    throw violation{which, fmt::vformat(otherwise, fmt::make_format_args(values...))};
  }
}

}  // namespace quipu::simulation
