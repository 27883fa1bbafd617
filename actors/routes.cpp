#include "actors/routes.hpp"

namespace quipu {
namespace {

template <class Reader>
std::optional<error> obstacle_of(Reader stored) {
  return stored.hasObstacle() ? std::optional{error_from(stored.getObstacle())} : std::nullopt;
}

}  // namespace

cluster_routes routes_from(wire::Routes::Reader stored) {
  cluster_routes read{cluster_id{stored.getCluster()},
                      {},
                      obstacle_of(stored),
                      vector_of<node_id>(stored.getPeers()),
                      duration{stored.getClockOffset()},
                      color_id{stored.getHighestColor()}};
  for (const auto each : stored.getColors()) {
    read.colors[each.getName()] = {color_id{each.getColor()},
                                   node_id{each.getReader()},
                                   node_id{each.getWriter()},
                                   node_id{each.getSteward()},
                                   each.getGeneration(),
                                   obstacle_of(each),
                                   vector_of<std::string>(each.getLineage()),
                                   each.getClosing()};
  }
  return read;
}

}  // namespace quipu
