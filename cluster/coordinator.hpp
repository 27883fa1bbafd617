#pragma once

#include <set>

#include "cluster/planner.hpp"
#include "cluster/proposer.hpp"
#include "cluster/term_ending.hpp"

namespace quipu {

/// What operators have asked this node to bring about.
struct wishes {
  /// The layout with their edits, if they change it.
  std::optional<layout> edited;
  std::map<color_id, posting> swaps;
  /// Colors whose terms should end, with none to follow.
  std::set<color_id> removals;
};

/// Moves the layout towards what the situation calls for: ends the terms that are sealed or could
/// be bettered, places the next ones, and keeps the members in order. Every node has one. Each
/// waits its turn, by rank, only so that they seldom get in each other's way.
class coordinator {
public:
  coordinator(const layout& agreed, boot_id boot) : proposer_{agreed, boot} {}

  void advance(const situation& state, const wishes& wished, outbox& out);
  /// The next layout, if this mail completes the agreement on it.
  std::optional<message> receive(const envelope& mail, outbox& out);
  void on_new_layout(const layout& agreed);

  /// When this node began to end the color's live term, if it has.
  std::optional<instant> ending_since(color_id color) const;

private:
  /// A color in one of its terms, or with zeros the membership.
  using need = std::pair<color_id, term_id>;

  /// True once the need has lasted for `hold`, and the nodes that rank higher have had their turn.
  bool is_due(const need& pressing, duration hold, const situation& state, outbox& out);
  bool has_ended(color_id color) const;
  bool is_pressed(const situation& state, const wishes& wished) const;
  bool wants_to_end(const situation& state, const color_state& color, const wishes& wished,
                    outbox& out);
  void begin_term(const situation& state, const wishes& wished, color_state& color, layout& next,
                  outbox& out);

  proposer proposer_;
  instant next_review_;
  /// Whether this step looks for better placements, which costs a plan for each color.
  bool reviewing_ = false;
  std::map<color_id, term_ending> endings_;
  /// Since when each has needed attention without a break.
  std::map<need, instant> needs_;
  std::map<need, instant> needs_before_;
};

}  // namespace quipu
