#include "actors/keeper/duties.hpp"

namespace quipu {

bool color_duties::below_floor(const frame_key& key) const {
  return floor && floor->covers(key.lane.shard == metalog_shard ? after(key) : key);
}

color_duties duties_from(wire::Duties::Color::Reader stored) {
  color_duties duties{.color = color_id{stored.getId()},
                      .indexes = vector_of<node_id>(stored.getIndexes()),
                      .indexed_term = term_id{stored.getIndexedTerm()},
                      .deaths = stored.getDeaths()};
  if (stored.hasFloor()) {
    duties.floor = mark_from(stored.getFloor());
  }
  for (const auto wanted : stored.getWanted()) {
    duties.wanted.push_back(lane_from(wanted));
  }
  return duties;
}

}  // namespace quipu
