#pragma once

#include <random>
#include <set>

#include "cluster/acceptor.hpp"

namespace quipu {

/// One node's attempt to get the next layout chosen. It gathers promises before it is told what to
/// propose, so that a planned change seals nothing until the voters are known to be there.
class proposer {
public:
  proposer(const layout& agreed, boot_id boot) : agreed_{agreed}, boot_{boot}, random_{raw(boot)} {}

  /// Starts a ballot, unless one is under way or the last has only just been lost.
  void prepare(outbox& out);
  bool is_prepared() const { return phase_ == phase::prepared; }
  void propose(const message& value, outbox& out);
  /// The next layout, once it is chosen. It may be one that another node proposed.
  std::optional<message> on(wire::Vote::Reader vote, node_id voter, outbox& out);
  /// The layout has changed.
  void reset();

private:
  enum class phase : std::uint8_t { idle, preparing, prepared, accepting };

  void begin(phase next, const message& request, outbox& out);

  const layout& agreed_;
  boot_id boot_;
  std::minstd_rand random_;

  phase phase_ = phase::idle;
  ballot ballot_;
  std::uint64_t highest_round_ = 0;
  /// When the next ballot may start.
  instant patience_;
  unsigned setbacks_ = 0;
  unsigned doublings_ = 0;
  std::set<node_id> votes_;
  /// While preparing, the value accepted under the highest ballot; then the one proposed.
  ballot value_ballot_;
  std::optional<message> value_;
};

}  // namespace quipu
