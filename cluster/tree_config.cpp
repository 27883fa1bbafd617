#include "cluster/tree_config.hpp"

#include "cluster/config_section.hpp"

namespace quipu {
namespace {

using config_reading::section;
using tree_config = std::vector<tree_node_config>;

constexpr std::size_t default_fan_out = 8;
constexpr std::size_t most_tree_nodes = 256;

tree_config default_tree(const std::vector<node_config>& nodes) {
  tree_config leaves;
  for (const node_config& node : nodes) {
    if (node.roles.engine) {
      const std::string name = "leaf-" + node.zone;
      const auto known = std::ranges::find(leaves, name, &tree_node_config::name);
      auto& leaf =
          known != leaves.end() ? *known : leaves.emplace_back(name, std::string{tree_root});
      leaf.nodes.push_back(node.id());
    }
  }
  tree_config tree{{std::string{tree_root}}};
  for (std::size_t index = 0; leaves.size() > default_fan_out && index < leaves.size(); ++index) {
    if (index % default_fan_out == 0) {
      tree.push_back({fmt::format("branch-{}", tree.size()), std::string{tree_root}});
    }
    leaves[index].parent = tree.back().name;
  }
  tree.insert(tree.end(), leaves.begin(), leaves.end());
  return tree;
}

tree_node_config read_tree_node(const section& table, const std::string& name,
                                const std::vector<node_config>& nodes,
                                std::vector<node_id>& listed) {
  table.allow({"parent", "nodes"});
  const bool is_root = name == tree_root;
  table.require(!is_root || table.find("parent") == nullptr, "parent",
                "the root has none; remove the line");
  tree_node_config read{
      name, is_root ? "" : table.text("parent", tree_root).value_or(std::string{tree_root})};
  for (const std::string& node : table.texts("nodes", "n1")) {
    table.require(std::ranges::find(nodes, node, &node_config::name) != nodes.end(), "nodes",
                  "there is no node {}", in_quotes(node));
    table.require(!contains(listed, id_of_node(node)), "nodes",
                  "{} is listed twice in the tree; its engines ask one tree node", in_quotes(node));
    listed.push_back(read.nodes.emplace_back(id_of_node(node)));
  }
  return read;
}

}  // namespace

tree_config read_tree(const section& tables, const std::vector<node_config>& nodes) {
  if (tables.keys().empty()) {
    return default_tree(nodes);
  }
  std::vector<node_id> listed;
  tree_config tree{read_tree_node(tables.table(tree_root), std::string{tree_root}, nodes, listed)};
  tree_config unplaced;
  for (const std::string& name : tables.keys()) {
    tables.require(check_name("tree node", name), name);
    tables.require(unplaced.size() < most_tree_nodes, name, "a tree has at most {} nodes",
                   most_tree_nodes);
    if (name != tree_root && unplaced.size() < most_tree_nodes) {
      unplaced.push_back(read_tree_node(tables.table(name), name, nodes, listed));
    }
  }
  for (std::size_t next = 0; next < tree.size(); ++next) {
    std::ranges::copy_if(
        unplaced, std::back_inserter(tree),
        [parent = tree[next].name](const auto& each) { return each.parent == parent; });
  }
  for (const tree_node_config& each : unplaced) {
    tables.table(each.name).require(
        contains(tree, each), "parent",
        "{} does not lead up to the root; name a declared tree node, with no loop",
        in_quotes(each.parent));
  }
  return tree;
}

const tree_node_config* find_tree_node(const tree_config& tree, std::string_view name) {
  const auto found = std::ranges::find(tree, name, &tree_node_config::name);
  return found == tree.end() ? nullptr : &*found;
}

std::vector<std::string> lineage_of(const tree_config& tree, std::string_view name) {
  std::vector<std::string> names;
  for (const auto* each = find_tree_node(tree, name); each != nullptr;
       each = find_tree_node(tree, each->parent)) {
    names.insert(names.begin(), each->name);
  }
  return names;
}

std::vector<node_id> region_of(const tree_config& tree, const std::string& name) {
  std::vector<std::string_view> within{name};
  std::vector<node_id> nodes;
  for (const tree_node_config& each : tree) {
    if (each.name == name || contains(within, each.parent)) {
      within.emplace_back(each.name);
      nodes.insert(nodes.end(), each.nodes.begin(), each.nodes.end());
    }
  }
  return nodes;
}

}  // namespace quipu
