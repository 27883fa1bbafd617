#pragma once

#include "cluster/command_step.hpp"
#include "cluster/status_report.hpp"

namespace quipu {

/// Moves a color's first sequencer, or one of its tree nodes.
command_step swap_command(const boost::json::object& argument, const situation& state,
                          const stopwatch& timings);
command_step add_color_command(boost::json::object argument, const situation& state);
/// The color closes, and goes once it has relayed what it holds for others; with "force", at once.
command_step remove_color_command(const boost::json::object& argument, const situation& state);

}  // namespace quipu
