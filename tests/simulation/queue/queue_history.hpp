#pragma once

#include <map>
#include <set>

#include "messages/queue/requests.hpp"

namespace quipu::queues {

/// What the clients of one queue saw. Each message has data of its own.
struct queue_history {
  struct push {
    std::string key;
    duration delay{};
    /// Set if the push was acknowledged.
    std::optional<seqnum> id;
  };

  enum class fate : std::uint8_t { none, maybe_acked, acked, maybe_rejected };

  struct lease {
    std::string data;
    std::uint32_t attempt = 0;
    log_time pushed{};
    log_time start{};
    /// The earliest that it can have run out.
    log_time end{};
    queue_history::fate fate = fate::none;
  };

  std::map<std::string, push> pushes;
  /// By the message's id, and then the record that gave the lease.
  std::map<seqnum, std::map<seqnum, lease>> leases;
  /// The data of what the dead-letter queue held at the end.
  std::vector<std::string> dead;
  /// The data of each message, as often as a transaction that acknowledged it was committed.
  std::vector<std::string> effects;
  std::uint32_t max_attempts = 0;
};

/// For a queue that has been drained. Says what is wrong, or nothing.
std::string fault_in(const queue_history& seen);

}  // namespace quipu::queues
