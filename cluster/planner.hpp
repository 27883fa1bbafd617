#pragma once

#include "cluster/situation.hpp"

namespace quipu {

/// A node that should run one of a color's tree nodes, or with no name its first sequencer.
struct posting {
  node_id node{};
  std::string tree_node;
};

/// The best placement for the color's next term, among nodes that can all reach each other, or
/// nothing if they are too few to keep the promises. The sequencer, the tree nodes and the steward
/// stay where they are if they can, but for the one that is `wanted` elsewhere.
std::optional<placement> plan_term(const situation& state, const color_state& color,
                                   const posting& wanted = {});

/// Why `plan` is worth ending the live term for, or nothing if it is not.
std::optional<std::string> reason_to_replace(const situation& state, const color_state& color,
                                             const std::optional<placement>& plan);

/// Whether the placement has all that the color's configuration asks for.
bool is_at_full_strength(const placement& placed, const color_config& config);

}  // namespace quipu
