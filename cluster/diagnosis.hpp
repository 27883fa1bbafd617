#pragma once

#include "cluster/situation.hpp"

// Says how a color is doing, in words and numbers that an operator can act on.

namespace quipu {

/// What must happen before the color can be used, or nothing if it can be.
std::optional<std::string> waiting_for(const situation& state, const color_state& color);
/// What a node without a layout waits for.
std::string waiting_to_found(const cluster_config& config, const roster& nodes);
/// Whether appends must be refused because too few of the disks have room.
bool is_out_of_space(const situation& state, const color_state& color);
/// How many more nodes, whichever they are, may fail with the color still running and whole.
std::size_t failures_tolerated(const situation& state, const color_state& color);
/// What the cluster still has to do to match its configuration, a sentence for each thing.
std::vector<std::string> pending_work(const situation& state);

}  // namespace quipu
