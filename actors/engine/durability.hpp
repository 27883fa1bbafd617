#pragma once

#include <map>

#include "actors/engine/color_view.hpp"
#include "actors/engine/follower.hpp"
#include "messages/order.capnp.h"

namespace quipu {

/// In tree order no sequencer knows what is durable. So each engine hears from the replicas of its
/// own shards, and tells the other engines.
class durability {
public:
  durability(color_id color, const color_view& view, follower& following)
      : color_{color}, view_{view}, follower_{following} {}

  void on(wire::Progress::Reader report, const address& replica);
  void on(wire::Durable::Reader news);
  void on_question(const address& engine, outbox& out) const;
  /// Tells the other engines what has become durable.
  void announce(outbox& out);
  /// Asks the writers again if the follower has stood still, short of the tail, since the last
  /// call.
  void tick(outbox& out);

  bool busy() const;

private:
  struct own_shard {
    /// By replica, in the placement's order.
    std::vector<std::uint32_t> synced;
    std::uint32_t announced = 0;
  };

  message news_of(shard_id shard, std::uint32_t batch) const;

  color_id color_;
  const color_view& view_;
  follower& follower_;
  term_id term_{};
  std::map<shard_id, own_shard> shards_;
  std::pair<term_id, std::uint32_t> stood_at_{};
  instant next_look_;
};

}  // namespace quipu
