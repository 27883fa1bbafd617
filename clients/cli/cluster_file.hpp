#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "messages/error.hpp"

namespace quipu {

/// A cluster on loopback. Node i serves clients on `port` + i - 1, and its peers 50 ports higher.
struct local_shape {
  static constexpr std::uint64_t most_nodes = 50;
  static constexpr std::uint64_t ports = 2 * most_nodes;

  std::filesystem::path dir;
  std::uint64_t nodes = 3;
  std::uint64_t port = 7400;
  /// Lets the nodes call the endpoints of flows on loopback.
  bool calls_loopback = true;

  std::filesystem::path config_path() const { return dir / "cluster.toml"; }
};

/// Makes the folder if need be, and refuses to overwrite a file.
result<> write_cluster_file(const local_shape& shape);

struct listed_node {
  std::string name;
  std::string url;
};

/// Reads only what it takes to start and reach the nodes, which check all the rest themselves.
result<std::vector<listed_node>> read_listed_nodes(const std::filesystem::path& config_path);

}  // namespace quipu
