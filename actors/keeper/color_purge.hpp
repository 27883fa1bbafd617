#pragma once

#include <set>

#include "actors/keeper/walk_budget.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Drops the frames of removed colors. It keeps nothing on disk: whatever the journal has of a
/// color that once existed, and does not now, is garbage.
class color_purge {
public:
  explicit color_purge(journal& frames) : journal_{frames} {}

  /// `last` is the highest id that was ever given out, or 0 if that is not known.
  void set_colors(std::set<color_id> existing, color_id last);
  /// Frames may have come back.
  void look_again();
  void step(walk_budget& budget, outbox& out);
  std::uint64_t dropped() const { return dropped_; }

private:
  /// The rest of the run of removed colors that `next_` is in, or else the next such run.
  std::optional<key_range> next_range() const;
  result<> drop_some(const key_range& range, walk_budget& budget, outbox& out);

  journal& journal_;
  std::set<color_id> existing_;
  color_id last_{};
  /// Where the pass goes on.
  frame_key next_;
  instant resume_at_{};
  duration rest_{};
  std::uint64_t dropped_ = 0;
};

}  // namespace quipu
