#pragma once

#include "messages/message.hpp"
#include "messages/queue/queue.capnp.h"
#include "messages/queue/requests.hpp"

namespace quipu::queues {

enum class call_kind : std::uint8_t { claim, settle, pin, peek, describe, redrive, purge, list };

/// Any request to a queue's steward.
struct queue_call {
  /// In a listing, the name to begin after, if any.
  std::string queue;
  call_kind kind = call_kind::claim;
  /// The same in a repeat, or 0.
  std::uint64_t token = 0;
  /// Unless 0, the call is refused if the queue has forgotten any outcome from here on, since one
  /// of those could be its own.
  seqnum since{};
  /// How many messages it may take or look at, or queues it may list.
  std::uint32_t max = 0;
  std::optional<duration> span;

  queues::verb verb = verb::ack;
  std::vector<lease_receipt> receipts;
  std::string reason;

  /// A redrive's target, and the last id that it may move.
  std::string to;
  seqnum through{};
};

message encode(const queue_call& asked);
queue_call call_from(wire::queue::Call::Reader stored);

}  // namespace quipu::queues
