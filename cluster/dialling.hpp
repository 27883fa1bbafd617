#pragma once

#include "cluster/roster.hpp"

namespace quipu {

/// Whom this node dials, and where. Of each pair of nodes, the one whose name sorts later dials.
/// A node that is `known` under several addresses is tried at each in turn until it answers.
std::vector<effect::peer> peers_to_dial(const node_config& self,
                                        const std::vector<node_config>& known,
                                        const std::vector<effect::peer>& dialled,
                                        const roster& nodes, instant now);

}  // namespace quipu
