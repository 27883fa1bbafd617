#pragma once

#include <optional>

#include "actors/placement.hpp"

namespace quipu {

/// What the supervisor has told an engine about its color. See View in view.capnp.
struct color_view {
  struct peer {
    node_id node{};
    seqnum saved{};
  };

  term_id term{1};
  std::optional<placement> live;
  bool sealed = false;
  std::vector<std::uint32_t> ends;
  std::vector<peer> peers;
  std::optional<duration> clock_offset;
  std::uint32_t cache_users = 0;

  static color_view from(wire::View::Reader stored) {
    color_view view{.term = term_id{stored.getTerm()},
                    .sealed = stored.getSealed(),
                    .ends = vector_of<std::uint32_t>(stored.getEnds()),
                    .cache_users = stored.getCacheUsers()};
    if (stored.hasLive()) {
      view.live = placement_from(stored.getLive());
    }
    if (stored.getClockOffset() != 0) {
      view.clock_offset = duration{stored.getClockOffset()};
    }
    for (const auto each : stored.getPeers()) {
      view.peers.push_back({node_id{each.getNode()}, seqnum{each.getSaved()}});
    }
    return view;
  }

  bool running() const { return live && !sealed; }
  /// Whether the term ended so long ago that the layout no longer says how.
  bool forgets(term_id old) const { return raw(old) + ends.size() < raw(term); }

  /// The last cut of a term that has ended and is not forgotten.
  std::optional<std::uint32_t> end_of(term_id old) const {
    if (old >= term || forgets(old)) {
      return std::nullopt;
    }
    return ends[ends.size() - (raw(term) - raw(old))];
  }

  bool reaches(node_id node) const {
    return std::ranges::find(peers, node, &peer::node) != peers.end();
  }

  /// The peer whose saved index has come furthest, if that is beyond `position`.
  std::optional<node_id> index_beyond(seqnum position) const {
    const auto best = std::ranges::max_element(peers, {}, &peer::saved);
    return best != peers.end() && best->saved > position ? std::optional{best->node} : std::nullopt;
  }
};

}  // namespace quipu
