#pragma once

#include "actors/engine/batcher.hpp"
#include "actors/engine/checkpointer.hpp"
#include "actors/engine/durability.hpp"
#include "actors/engine/engine_status.hpp"
#include "actors/engine/follower.hpp"
#include "actors/engine/reads.hpp"

namespace quipu {

/// An engine whose index is open: it joins appending, following the log, and reading.
class open_engine {
public:
  open_engine(color_id color, const color_view& view, wire::Stored::Reader stored,
              const tuning& tuned, metrics& meters, std::uint64_t seed);

  void receive(const envelope& mail, outbox& out);
  void on_new_view(outbox& out);
  /// Does all that can be done now.
  void work(outbox& out);
  void wake(outbox& out);

  engine_status status() const;
  /// Replaying cannot bring this index up to date, and a peer has one that is further on.
  bool needs_copy() const;
  boost::json::object inspect() const;

private:
  void from_order(const envelope& mail, outbox& out);
  void on_frame(const message& frame, follower::origin from, outbox& out);
  void on_sent(const std::vector<message>& batches, outbox& out);
  void on(wire::Committed::Reader news);
  void on(wire::Tail::Reader answer, const address& sequencer);
  void on(wire::Loaded::Reader loaded, outbox& out);
  void end_fetches(outbox& out);
  void share_caches();

  void follow(outbox& out);
  void on_applied(const hearing& heard, outbox& out);
  void between_cuts(outbox& out);
  void enforce_retention(outbox& out);
  void arm_timer(outbox& out);
  std::string waiting_for() const;

  const color_view& view_;
  const tuning& tuned_;
  metrics& metrics_;

  checkpointer checkpointer_;
  log_index index_;
  judge judge_;
  fetcher fetcher_;
  follower follower_;
  durability durability_;
  batcher batcher_;
  tail_check tail_;
  record_cache cache_;
  aux_data aux_;
  reads reads_;

  instant next_retention_check_;
  std::optional<instant> timer_;
  bool uses_caches_ = false;
};

}  // namespace quipu
