#include "cluster/tree_plan.hpp"

#include "cluster/tree_config.hpp"

namespace quipu {
namespace {

/// The tree nodes below the owner, from the top, that the engine's requests pass.
std::vector<std::string> way_down(const layout& agreed, const std::string& owner, node_id engine) {
  const auto leaf = std::ranges::find_if(
      agreed.tree, [&](const tree_node_config& each) { return contains(each.nodes, engine); });
  auto names = lineage_of(agreed.tree, leaf != agreed.tree.end() ? leaf->name : owner);
  const auto top = std::ranges::find(names, owner);
  names.erase(names.begin(), top == names.end() ? top : std::next(top));
  return names;
}

}  // namespace

void grow_tree(const layout& agreed, const color_config& config, placement& placed,
               const std::function<node_id(const std::string&, node_id)>& host) {
  placed.tree.clear();
  if (config.order != color_order::TREE) {
    return;
  }
  placed.tree.push_back({config.owner, placed.sequencers.front()});
  for (placement::shard& shard : placed.shards) {
    shard.leaf = 0;
    for (const std::string& name : way_down(agreed, config.owner, shard.engine)) {
      const std::uint32_t place =
          std::ranges::find(placed.tree, name, &placement::branch::name) - placed.tree.begin();
      if (place == placed.tree.size()) {
        placed.tree.push_back({name, host(name, shard.engine), shard.leaf});
      }
      shard.leaf = place;
    }
  }
}

bool has_wanted_tree(const layout& agreed, const color_config& config, const placement& placed) {
  placement wanted = placed;
  grow_tree(agreed, config, wanted,
            [&](const std::string& name, node_id) { return host_of(placed, name); });
  return wanted == placed;
}

node_id host_of(const placement& placed, const std::string& tree_node) {
  const auto found = std::ranges::find(placed.tree, tree_node, &placement::branch::name);
  if (found == placed.tree.end()) {
    return tree_node.empty() ? placed.sequencers.front() : node_id{};
  }
  return found->node;
}

}  // namespace quipu
