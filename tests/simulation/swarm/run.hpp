#pragma once

#include "tests/simulation/checks/trial.hpp"
#include "tests/simulation/swarm/plan.hpp"

namespace quipu::simulation {

struct run_report {
  std::uint64_t seed = 0;
  std::optional<violation> failure;
  std::uint64_t digest = 0;
  coverage reached;

  /// Of a failure: what broke, and how to see it again.
  std::string complaint() const;
};

/// Faults and requests, then healing, recovery and the checks. `sabotage` may plant a bug first.
run_report run(const plan& planned, verbosity level = verbosity::silent,
               const std::function<void(world&)>& sabotage = {});

struct sweep_report {
  /// By seed.
  std::map<std::uint64_t, std::string> complaints;
  coverage reached;
};

/// Runs `count` seeds from `first` on, in `jobs` threads.
sweep_report sweep(std::uint64_t first, std::uint64_t count, unsigned jobs,
                   verbosity level = verbosity::silent);

}  // namespace quipu::simulation
