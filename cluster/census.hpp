#pragma once

#include <functional>

#include "cluster/situation.hpp"

// Counts the copies of a color's data and index, from what the nodes have said that they hold.

namespace quipu {

using node_filter = std::function<bool(const member&)>;

inline bool any_node(const member& /*node*/) {
  return true;
}

/// The fewest good copies of any batch of the color on the nodes that are up and pass the filter.
std::size_t data_copies(const situation& state, const color_state& color,
                        const node_filter& counts);
std::size_t index_copies(const situation& state, const color_state& color,
                         const node_filter& counts);
/// Of anything: batches, cuts or index.
std::size_t fewest_copies(const situation& state, const color_state& color,
                          const node_filter& counts);
/// What `fewest_copies` is when all is well.
std::size_t full_copies(const layout& agreed, const color_state& color);

/// The lanes that are short of copies and that it falls to this node to fetch.
std::vector<lane> lanes_to_repair(const situation& state, const color_state& color);

/// The place below which nothing is needed for replay, because enough indexes are saved beyond it.
/// With `patient`, it also waits a while for the engines that are away.
std::optional<mark> replay_floor(const situation& state, const color_state& color, bool patient);

/// Drops from the color the closed terms that nothing needs any more.
void forget_old_terms(const situation& state, color_state& color);

}  // namespace quipu
