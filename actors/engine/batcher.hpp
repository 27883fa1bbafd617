#pragma once

#include <deque>

#include "actors/engine/color_view.hpp"
#include "actors/index/judge.hpp"
#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "actors/tuning.hpp"
#include "messages/order.capnp.h"

namespace quipu {

/// Packs waiting submissions into batches for this engine's shards, and answers each when its own
/// engine has applied it. What a term's end left unordered is submitted again in the next.
class batcher {
public:
  batcher(color_id color, const color_view& view, const tuning& tuned, metrics& meters)
      : color_{color}, view_{view}, batch_bytes_{tuned.batch_bytes}, metrics_{meters} {}

  /// A submission from anything but a client's connection is not answered.
  void submit(const envelope& mail, outbox& out);
  void hang_up(const address& client);
  /// These two return the batches that they sent. `at` is how far the engine has applied the log.
  /// In
  /// tree order the first only asks for cuts, and a batch takes all that is waiting when its cut
  /// comes.
  std::vector<message> send_batches(const mark& at, outbox& out);
  std::vector<message> on(wire::Cuts::Reader granted, const address& leaf, const mark& at,
                          outbox& out);
  void on_applied(const hearing& heard, seqnum position, outbox& out);
  void on_term_ended();

  std::size_t bytes() const { return bytes_; }

private:
  struct submission {
    address client;
    message body;
  };

  struct sent_batch {
    std::vector<submission> parts;
    std::size_t bytes = 0;
    instant sent;
  };

  struct shard {
    shard_id id{};
    std::deque<submission> waiting;
    std::size_t waiting_bytes = 0;
    /// The last of them has this number. Their bytes are the credit that the replicas hold.
    std::deque<sent_batch> in_flight;
    std::uint32_t last_number = 0;
    std::size_t in_flight_bytes = 0;
    /// Cuts that have been asked for and have not come.
    std::uint32_t promised = 0;
  };
  /// A place in tree order.
  struct own_cut {
    std::uint32_t number = 0;
    log_time time;
    const mark& applied;
  };

  void open_shards(outbox& out);
  bool may_send(const shard& own) const;
  void deal_arrivals();
  void request_cuts(outbox& out);
  message pack(shard& own, const std::optional<own_cut>& cut, instant now);
  message replicate(message batch, shard_id id, outbox& out) const;

  color_id color_;
  const color_view& view_;
  std::size_t batch_bytes_;
  metrics& metrics_;

  /// Those that have no shard yet, because they have just come or no term is running.
  std::deque<submission> arrived_;
  /// Of the term that is being applied.
  std::vector<shard> shards_;
  /// The place in `shards_` that each cut still to come is for.
  std::deque<std::size_t> awaiting_cuts_;
  std::size_t bytes_ = 0;
};

}  // namespace quipu
