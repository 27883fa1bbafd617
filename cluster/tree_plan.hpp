#pragma once

#include <functional>

#include "cluster/layout.hpp"

namespace quipu {

/// Gives a placement whose shards are dealt the tree nodes that lie between its writing engines and
/// its owner, and no others, so that no other's failure concerns it. An engine outside the owner's
/// region asks the owner itself. `host` is given a tree node's name, and an engine below it.
void grow_tree(const layout& agreed, const color_config& config, placement& placed,
               const std::function<node_id(const std::string&, node_id)>& host);

/// Whether the placement's order and tree are what the configuration asks for, wherever they run.
bool has_wanted_tree(const layout& agreed, const color_config& config, const placement& placed);

/// The node that runs the tree node, or the first sequencer for an empty name; 0 if there is none.
node_id host_of(const placement& placed, const std::string& tree_node);

}  // namespace quipu
