#pragma once

#include "actors/placement.hpp"
#include "actors/role.hpp"
#include "actors/sequencer/cut_clock.hpp"
#include "messages/order.capnp.h"

namespace quipu {

/// Keeps one copy of a term's metalog; in tree order it is a backup, which is sent none. That it
/// still answers shows that it is not sealed.
class sequencer : public role {
public:
  explicit sequencer(const address& primary) : primary_{primary} {}

  void receive(const envelope& mail, outbox& out) override;
  boost::json::object inspect() const override;

protected:
  /// The cut that a latest read has to wait for, as far as is known here.
  std::uint32_t tail_ = 0;

private:
  address primary_;
  std::uint32_t synced_ = 0;
};

/// The sequencer that also orders the shards, by appending their common progress to the metalog.
class primary final : public sequencer {
public:
  /// The term's cuts are all later than `start`, the time at which the last term ended.
  primary(color_id color, placement placed, log_time start);

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on(wire::Progress::Reader report, const address& replica);
  void on(wire::CutSynced::Reader report, outbox& out);
  std::vector<std::uint32_t> common_progress() const;
  void propose_cut(std::vector<std::uint32_t> progress, outbox& out);

  color_id color_;
  placement placed_;
  /// By shard, then by replica in the placement's order.
  std::vector<std::vector<std::uint32_t>> progress_;
  cut_clock clock_;

  // The last cut proposed, and how many sequencers have synced it.
  std::uint32_t proposed_ = 0;
  std::vector<std::uint32_t> ordered_;
  message cut_;
  std::uint32_t copies_ = 0;
};

}  // namespace quipu
