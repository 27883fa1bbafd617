#pragma once

#include "actors/keeper/walk.hpp"

namespace quipu {

/// What this node holds of one color, as far as walks have found out.
class holdings {
public:
  explicit holdings(color_id color) : color_{color} {}

  term_id through() const { return state_.through; }
  /// Whether the lane has live records, of which some are not here.
  bool lacks(const lane& asked) const;
  std::size_t lacking_lanes() const;

  /// Takes a walk's findings about `terms`, which must all be wholly indexed.
  void update(const term_range& terms, const std::map<lane, bool>& lanes);
  /// Takes all of the journal's damaged frames, in order.
  void set_damaged(std::span<const frame_key> damaged);
  /// Tells the supervisor, if anything has changed.
  void report(outbox& out);

private:
  struct state {
    term_id through{0};
    std::map<lane, bool> lanes;
    std::uint32_t damaged = 0;

    bool operator==(const state&) const = default;
  };

  color_id color_;
  state state_;
  std::map<term_id, std::uint32_t> damaged_;
  bool touched_ = false;
  std::optional<state> reported_;
};

}  // namespace quipu
