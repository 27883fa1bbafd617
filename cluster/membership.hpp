#pragma once

#include "cluster/situation.hpp"

// How nodes come into the layout and leave it.

namespace quipu {

/// Tells cluster.toml files apart, so that a cluster is founded only by nodes that have the same.
std::uint64_t digest_of(const cluster_config& config);
/// The first layout, if this node is the first listed and all the others are there and fresh.
/// It places nothing, so no data exists before a majority has synced it.
std::optional<layout> found_cluster(const cluster_config& config, const roster& nodes,
                                    cluster_id id);

/// Changes the layout to the configuration, and says what that does, a sentence for each change.
/// What nodes hold is not let go until `tidy_members` finds it safe elsewhere.
result<std::vector<std::string>> apply_config(const situation& state, const cluster_config& config,
                                              layout& next);

/// A change of voters is done only when a majority of the new ones has synced it.
bool are_voters_settled(const situation& state);

/// Notes new disks, seats voters, and releases the roles and nodes that are no longer needed.
void tidy_members(const situation& state, layout& next);

/// What still keeps the node from being stopped or removed, if anything.
std::optional<std::string> obstacle_to_stopping(const situation& state, const member& node);

}  // namespace quipu
