#pragma once

#include <optional>
#include <vector>

#include "messages/frames.hpp"
#include "messages/repair.capnp.h"
#include "storage/frame.hpp"

namespace quipu {

/// What the supervisor has said about one color; see Duties in repair.capnp.
struct color_duties {
  color_id color{};
  std::optional<mark> floor;
  std::vector<node_id> indexes;
  term_id indexed_term{};
  std::uint64_t deaths = 0;
  std::vector<lane> wanted;

  /// The floor's own cut is not below it: it may be the last of a live term, which a seal must
  /// find.
  bool below_floor(const frame_key& key) const;
};

color_duties duties_from(wire::Duties::Color::Reader stored);

}  // namespace quipu
