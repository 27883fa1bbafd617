#pragma once

#include "tests/simulation/checks/trial.hpp"

// What is asked of a cluster once its faults are healed. All of these let time pass.

namespace quipu::simulation {

/// Waits until the cluster reports itself whole, and returns that status.
boost::json::value demand_whole(trial& run);

/// The cluster becomes whole, all requests are answered, each member takes an append and shows all
/// of `books`, and then nothing more happens. Ends with the checks.
void demand_recovery(trial& run, const std::vector<std::string>& books);

/// Takes a recovered cluster at its word. If it claims to tolerate a failure, one member loses its
/// power and its disk: the others must go on with all of `books`, and then restore it.
void demand_tolerance(trial& run, const std::vector<std::string>& books);

}  // namespace quipu::simulation
