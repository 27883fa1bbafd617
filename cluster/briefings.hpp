#pragma once

#include "cluster/situation.hpp"

namespace quipu {

/// Keeps a node's actors told of what concerns them, as it changes.
class briefings {
public:
  explicit briefings(const cluster_config& config) : config_{config} {}

  /// `engines` are the colors that have one here.
  void send(const situation& state, const std::vector<color_id>& engines, outbox& out);
  /// Log time has moved away from what the primaries and engines were last told.
  bool has_clock_moved(const situation& state) const;
  /// The actor has been replaced, and its successor has been told nothing.
  void forget(const address& actor) { sent_.erase(actor); }
  void on_new_layout(const layout& agreed);

  /// Why this node cannot serve the color in full, if it cannot.
  static std::optional<error> obstacle(const situation& state, const color_state& color);

private:
  message view_of(const situation& state, const color_state& color,
                  std::uint32_t cache_users) const;
  message routes(const situation& state);
  std::optional<error> lasting_obstacle(const situation& state, const color_state& color);
  message duties(const situation& state);
  void set_clock(const situation& state, outbox& out);
  void tell(const address& actor, const message& news, outbox& out);

  const cluster_config& config_;
  std::map<address, message> sent_;
  /// For each color, until when an obstacle counts as a pause.
  std::map<color_id, instant> patient_until_;
  std::optional<duration> clock_offset_;
  instant next_duties_;
  instant next_census_;
  std::map<color_id, std::vector<lane>> repairs_;
};

}  // namespace quipu
