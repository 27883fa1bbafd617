#pragma once

#include "clients/cli/cluster_commands.hpp"

namespace quipu {

struct drill_options {
  swap_options swap;
  /// The path of an actor to crash, instead of swapping.
  std::optional<std::string> crash;
  std::uint64_t rounds = 1;
  /// The longest pause that passes.
  std::optional<duration> budget;
};

/// Fails on a loss, an error that the workload saw, or a missed budget.
result<> run_drill(const invocation& run, drill_options options);

}  // namespace quipu
