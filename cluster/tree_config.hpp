#pragma once

#include "cluster/config.hpp"

namespace quipu {

namespace config_reading {
class section;
}

/// The [tree.NAME] tables. With none, each zone that has engines gets a leaf under the root; past
/// eight leaves, there is a level of branches between them.
std::vector<tree_node_config> read_tree(const config_reading::section& tables,
                                        const std::vector<node_config>& nodes);

const tree_node_config* find_tree_node(const std::vector<tree_node_config>& tree,
                                       std::string_view name);
/// The names from the root down to the tree node.
std::vector<std::string> lineage_of(const std::vector<tree_node_config>& tree,
                                    std::string_view name);
/// The nodes that the tree node and those below it list.
std::vector<node_id> region_of(const std::vector<tree_node_config>& tree, const std::string& name);

}  // namespace quipu
