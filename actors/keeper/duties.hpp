#pragma once

#include <optional>
#include <vector>

#include "messages/frames.hpp"
#include "messages/repair.capnp.h"

namespace quipu {

/// What the supervisor has said about one color; see Duties in repair.capnp.
struct color_duties {
  color_id color{};
  std::optional<mark> floor;
  std::vector<node_id> indexes;
  term_id indexed_term{};
  std::uint64_t deaths = 0;
  std::vector<lane> wanted;

  bool below_floor(const frame_key& key) const { return floor && floor->covers(key); }
};

color_duties duties_from(wire::Duties::Color::Reader stored);

}  // namespace quipu
