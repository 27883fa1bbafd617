#pragma once

#include <deque>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "actors/library/service.hpp"
#include "messages/library.capnp.h"

namespace quipu {

/// One connection's calls to a service. They start only while the connection has credit, so one
/// that stops reading holds up only itself.
class caller : public std::enable_shared_from_this<caller> {
public:
  /// `on_answer` is told that there is something to `flush`.
  caller(const address& client, library called, std::function<void()> on_answer)
      : client_{client}, called_{called}, on_answer_{std::move(on_answer)} {}

  /// False if the connection has more calls open than its session would allow.
  bool add(const message& calls, cluster_id cluster, color_id color, instant now);
  void repay(std::size_t bytes) { owed_bytes_ -= std::min(owed_bytes_, bytes); }
  void start_calls(service& server);
  void flush(seqnum position, outbox& out);

  std::size_t open() const { return open_.size(); }

private:
  friend class incoming_call;

  struct reply {
    std::uint64_t id = 0;
    result<message> body;

    std::size_t bytes() const;
  };

  void answer(std::uint64_t id, result<message> body);

  address client_;
  library called_;
  std::function<void()> on_answer_;
  absl::flat_hash_map<std::uint64_t, incoming_call> open_;
  std::size_t open_bytes_ = 0;
  std::deque<std::uint64_t> unstarted_;
  std::vector<reply> unsent_;
  std::size_t unsent_bytes_ = 0;
  std::size_t owed_bytes_ = 0;
};

}  // namespace quipu
