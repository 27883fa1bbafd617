#pragma once

#include "tests/simulation/checks/trial.hpp"

namespace quipu::simulation {

/// Waits until the cluster reports itself whole, and returns its members.
std::vector<node*> demand_whole(trial& run);

/// For when every fault is healed: all requests are answered, the cluster becomes whole, each
/// member takes an append and shows all of `books`, and then nothing more happens. Ends with the
/// checks.
void demand_recovery(trial& run, const std::vector<std::string>& books);

}  // namespace quipu::simulation
