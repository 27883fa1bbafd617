#pragma once

#include "tests/simulation/checks/history.hpp"
#include "tests/simulation/checks/model.hpp"

// Each throws the first violation that it finds.

namespace quipu::simulation {

/// No clock but a wild one is further than this from the true time.
inline constexpr duration most_clock_skew = 40ms;

/// Each outcome is the model's; entries apply once, in their session's order and in real-time
/// order.
void check_writes(const history& told, const model& log);
/// Each reply is what the model held at some position that its level allows.
void check_reads(const history& told, const model& log);
/// Log time grows with the log and is never ahead of the true time, and retention takes nothing
/// early.
void check_time(const model& log);
/// The bytes of each live record are in the files of that many of the members.
void check_copies(const model& log, const std::vector<node*>& members, std::size_t copies);

}  // namespace quipu::simulation
