#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "messages/failure.hpp"
#include "messages/view.capnp.h"

namespace quipu {

/// The way from a node to one color. See Routes in view.capnp.
struct color_route {
  color_id color{};
  node_id reader{};
  node_id writer{};
  node_id steward{};
  std::uint64_t generation = 0;
  std::optional<error> obstacle;
  std::vector<std::string> lineage;
  bool closing = false;

  bool operator==(const color_route&) const = default;
};

struct cluster_routes {
  cluster_id cluster{};
  std::map<std::string, color_route, std::less<>> colors;
  std::optional<error> obstacle{error{error_code::unavailable, "the node is starting"}};
  std::vector<node_id> peers;
  duration clock_offset{};
  color_id highest_color{};
};

cluster_routes routes_from(wire::Routes::Reader stored);

}  // namespace quipu
