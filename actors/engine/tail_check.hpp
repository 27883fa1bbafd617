#pragma once

#include <deque>

#include "actors/engine/color_view.hpp"
#include "actors/role.hpp"
#include "messages/frames.hpp"
#include "messages/order.capnp.h"

namespace quipu {

enum class read_id : std::uint64_t {};

/// Holds latest reads until the engine has applied a tail that was learned after they began, and
/// that enough sequencers confirmed to rule out a later term. Reads that wait share one round.
class tail_check {
public:
  tail_check(color_id color, const color_view& view, std::uint64_t seed)
      : color_{color}, view_{view}, round_{seed} {}

  void join(read_id read) { waiting_.push_back(read); }
  /// Makes a round for no read, because news of commits may have been missed.
  void refresh() { wants_round_ = true; }
  void ask(outbox& out);
  /// The tail of the view's term, if this answer completes the round.
  std::optional<std::uint32_t> on(wire::Tail::Reader answer, const address& sequencer);
  std::vector<read_id> take_passed(const mark& at);

  /// Forgets the reads that `gone` names, so that a long outage does not pile them up.
  template <class Predicate>
  void forget(Predicate gone) {
    std::erase_if(waiting_, gone);
  }

  bool busy() const { return asked_ || wants_round_ || !waiting_.empty(); }
  bool ever_answered() const { return ever_answered_; }

private:
  struct round {
    term_id term{};
    std::vector<read_id> reads;
    instant deadline;
    std::uint32_t answers = 0;
    std::optional<std::uint32_t> tail;
  };

  color_id color_;
  const color_view& view_;
  std::uint64_t round_;
  bool wants_round_ = true;
  bool ever_answered_ = false;
  std::vector<read_id> waiting_;
  std::optional<round> asked_;
  std::deque<round> confirmed_;
};

}  // namespace quipu
