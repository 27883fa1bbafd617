#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "actors/placement.hpp"
#include "actors/tuning.hpp"
#include "messages/error.hpp"
#include "messages/ids.hpp"

namespace quipu {

node_id id_of_node(std::string_view name);

/// The work that a node may be given. Every node is a gateway; sequencer nodes are the voters.
struct node_roles {
  bool sequencer = true;
  bool storage = true;
  bool engine = true;

  bool operator==(const node_roles&) const = default;
};

struct node_config {
  std::string name;
  /// Both as `host:port`: for clients, and for other nodes.
  std::string http;
  std::string peer;
  /// Nodes that may fail together share one. By default it is the node's name.
  std::string zone;
  node_roles roles;

  node_id id() const { return id_of_node(name); }
  bool operator==(const node_config&) const = default;
};

inline constexpr std::string_view tree_root = "root";
inline constexpr color_order default_order = color_order::TREE;
inline constexpr std::size_t most_colors = 256;

std::string_view name_of(color_order order);

struct tree_node_config {
  std::string name;
  /// Empty for the root.
  std::string parent;
  /// The nodes whose engines ask it for numbers.
  std::vector<node_id> nodes;

  bool operator==(const tree_node_config&) const = default;
};

/// With every default filled in.
struct color_config {
  std::string name;
  /// How many replicas each shard has when enough nodes are up, and the fewest it may have.
  std::uint32_t copies = 3;
  std::uint32_t min_copies = 2;
  std::uint32_t shards = 3;
  std::uint32_t sequencers = 3;
  /// How many engines take requests. Other nodes with the engine role follow as standbys.
  std::uint32_t engines = 3;
  color_order order = default_order;
  /// The tree node that numbers it in tree order. In either, it places the color among the others.
  std::string owner{tree_root};

  bool operator==(const color_config&) const = default;
};

/// What the nodes agree on. The first layout takes it from cluster.toml; `quipu apply` changes it.
struct cluster_config {
  /// Tells this cluster's nodes and data folders from another's.
  std::string name;
  std::vector<node_config> nodes;
  /// `main` is first.
  std::vector<color_config> colors;
  /// The root is first, and each other follows its parent.
  std::vector<tree_node_config> tree;

  bool operator==(const cluster_config&) const = default;
};

struct config_file {
  cluster_config cluster;
  /// Read by each node as it starts.
  quipu::tuning tuning;
  /// By the name of each node that has one. A relative path starts at the file's folder.
  std::map<std::string, std::string> archive_dirs;
  /// The addresses at which a node may call a workflow's function.
  std::vector<std::string> allowed_functions;
};

/// Reads cluster.toml. An error starts with `file_name:line:` and names the key.
result<config_file> parse_config(std::string_view text, const std::string& file_name);

/// Reads the settings that a [color.NAME] table could have, given as JSON, for a running cluster.
result<color_config> parse_color(const std::string& name, const boost::json::object& settings,
                                 const cluster_config& cluster);
boost::json::object settings_of(const color_config& color);

}  // namespace quipu
