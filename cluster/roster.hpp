#pragma once

#include <map>

#include "actors/role.hpp"
#include "cluster/layout.hpp"
#include "cluster/report.hpp"
#include "messages/repair.capnp.h"

namespace quipu {

/// See Holdings in repair.capnp.
struct held_lanes {
  term_id through{};
  /// Each lane with live records, in order, and whether it is whole on the node.
  std::vector<std::pair<lane, bool>> lanes;
  std::uint32_t damaged = 0;
};

/// What a supervisor knows of every node, its own included: which can be reached, what each last
/// said, and what time their clocks show. Only decisions about liveness rest on it.
class roster {
public:
  struct entry {
    bool linked = false;
    /// It has reported on the present link, and is of this cluster.
    bool up = false;
    /// Kept while it is down.
    quipu::report report;
    std::map<color_id, held_lanes> holdings;
    /// When it last came up or went down.
    instant since;
    std::uint32_t links = 0;

    instant heard;
    /// Its wall clock, less this node's steady clock.
    duration clock{};

    std::uint32_t troubles = 0;
    instant last_trouble;
    /// It has been flapping, and is not to be placed before this unless it is needed.
    instant held_until;
  };

  roster(node_id self, report own);

  node_id self() const { return self_; }
  report& own() { return entries_.at(self_).report; }
  const report& own() const { return entries_.at(self_).report; }
  /// Null unless the node is up.
  const report* up(node_id node) const;
  /// An empty one for a node that has never been heard of.
  const entry& of(node_id node) const;
  /// The other nodes that are up.
  const std::vector<node_id>& peers() const { return own().reaches; }
  std::vector<node_id> linked() const;
  bool connects(node_id one, node_id other) const;
  /// Since when the node has been down, as far as this one knows.
  instant down_since(node_id node) const { return std::max(of(node).since, started_); }

  void start(outbox& out);
  void on_link_up(node_id node, instant now);
  void on_link_down(node_id node, instant now);
  void hear(node_id node, instant now);
  void on(wire::Pulse::Reader pulse, node_id node, instant now);
  void on(wire::Report::Reader stored, node_id node, outbox& out);
  void on(wire::Holdings::Reader stored, node_id node);
  void forget_removed_colors(const layout& agreed);
  /// The node has failed in some way; if that keeps happening, it is held back.
  void note_trouble(node_id node, instant now);
  /// Sends pulses, and hangs up on the nodes that have fallen silent.
  void tick(outbox& out);
  static message pulse(const outbox& out);

  /// The highest time that a majority of the voters has reached, less this node's steady clock.
  std::optional<duration> clock_offset(const layout& agreed) const;
  /// Whether a node reaches enough voters that can vote.
  bool is_quorate(node_id node, const layout& agreed) const;
  bool can_vote(const voter& seat, const layout& agreed) const;

  static constexpr duration tick_period = std::chrono::milliseconds{50};

private:
  void set_up(node_id node, bool up, instant now);
  void hold_back(entry& peer, instant now);

  node_id self_;
  std::map<node_id, entry> entries_;
  instant started_;
  instant last_tick_;
  unsigned ticks_ = 0;
};

}  // namespace quipu
