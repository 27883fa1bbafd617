#pragma once

#include <string>
#include <vector>

#include "cluster/config.hpp"

namespace quipu::simulation {

inline constexpr std::size_t most_nodes = 5;

/// "n1" for 0.
std::string node_name(std::size_t index);

/// What QUIPU_ORDER names, or else the product's default. The scenarios run once with each.
color_order order_under_test();

/// What an operator writes in cluster.toml. A zero leaves a setting to its default.
struct shape {
  std::vector<node_roles> nodes{3};
  std::uint32_t copies = 0;
  std::uint32_t min_copies = 0;
  std::uint32_t sequencers = 0;
  std::uint32_t engines = 0;
  std::uint32_t shards = 0;
  /// All have the same settings, but for their owners.
  std::vector<std::string> colors{"main"};
  color_order order = order_under_test();
  /// Three levels: "odd" and "even" are under the root, and have the leaves "leaf-n1" and so on.
  bool deep_tree = false;
  /// By color, where it is not the root.
  std::map<std::string, std::string> owners;

  std::uint32_t count(bool node_roles::*role) const;
  std::string toml() const;
  cluster_config parsed() const;
  /// On one line.
  std::string summary() const;
};

}  // namespace quipu::simulation
