#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "messages/limits.hpp"
#include "messages/logbook.hpp"

// A queue's requests and replies, as the C++ client and the HTTP gateway both use them.

namespace quipu::queues {

/// Of the messages in one push, claim or peek, and of the receipts in one settlement.
inline constexpr std::uint32_t most_at_once = 1000;
inline constexpr std::uint32_t most_shards = 16;
inline constexpr std::size_t most_reason_bytes = 512;
/// Of a delay, a lease or a back-off.
inline constexpr std::chrono::days longest_span{365};

struct new_message {
  std::string data;
  /// Picks the shard. Without one, that is shard 0.
  std::string key;
  duration delay{};
};

struct push_request {
  std::vector<new_message> messages;
  /// What a consumer's reads must reflect, besides the push and all before it in its color.
  quipu::ticket producer;
  std::string idempotency_key;
};

struct settings {
  std::uint32_t shards = 1;
  /// 0 for no limit.
  std::uint32_t max_attempts = 0;
  /// The pause after the first failed attempt. It doubles with each further one.
  duration backoff{};
  duration max_backoff = std::chrono::hours{1};
  /// A queue of the same color. If empty, the queue's own name with `.dead` added.
  std::string dead_letter;

  bool operator==(const settings&) const = default;
};

std::string dead_letter_queue(const settings& chosen, std::string_view queue);

/// Names one lease on one message.
struct lease_receipt {
  seqnum id{};
  /// The record that gave the lease.
  seqnum lease{};

  static result<lease_receipt> parse(std::string_view text);
  std::string text() const;

  bool operator==(const lease_receipt&) const = default;
};

/// Where a dead letter came from.
struct origin {
  std::string queue;
  seqnum id{};
  std::uint32_t attempts = 0;
  std::string reason;
};

struct queued_message {
  seqnum id{};
  /// Of the push.
  log_time time{};
  /// From 1. In a peek, how many there have been.
  std::uint32_t attempt = 0;
  std::uint32_t shard = 0;
  /// Neither is set in a peek.
  lease_receipt receipt;
  log_time lease_end{};
  std::string key;
  std::string data;
  /// The producer's, joined with the position of the push.
  quipu::ticket ticket;
  /// Why the last attempt failed.
  std::string reason;
  std::optional<origin> dead_letter;
};

struct message_list {
  std::vector<queued_message> messages;
  /// Also covers every message's own.
  quipu::ticket ticket;
};

/// What lets a queue know a request that it has served before.
struct identity {
  /// Holds across callers and processes, at the cost of one more append.
  std::string idempotency_key;
  /// Random, or 0. It stands in for a key while the request's session repeats it. The C++ client
  /// chooses one itself.
  std::uint64_t token = 0;
};

/// Not for roles, which must be deterministic.
std::uint64_t random_token();

struct claim_request {
  std::uint32_t max = 1;
  duration lease = std::chrono::seconds{30};
  /// How long to wait for the first message.
  duration wait{};
  queues::identity identity;
};

enum class verb : std::uint8_t {
  ack,
  extend,
  reject,
  /// Undoes the claim of a caller who never saw the message: the attempt does not count. It is
  /// refused once a repeat of the claim has been given the message.
  release,
};

/// What a consumer does with messages that it holds.
struct settlement {
  queues::verb verb = verb::ack;
  std::vector<lease_receipt> receipts;
  /// From now: the new lease of an extension, or the delay that replaces a rejection's back-off.
  std::optional<duration> span;
  std::string reason;
  queues::identity identity;
};

struct settled {
  /// For each receipt: false if it was stale, and so changed nothing.
  std::vector<bool> accepted;
  quipu::ticket ticket;
};

struct redrive_request {
  /// A queue of the same color. If empty, each message returns to the queue that it died in.
  std::string to;
  /// By default, all that are ready when the redrive begins.
  std::optional<std::uint64_t> max;
  std::string idempotency_key;
};

struct redriven {
  std::uint64_t moved = 0;
  quipu::ticket ticket;
};

struct status {
  std::uint64_t ready = 0;
  std::uint64_t delayed = 0;
  std::uint64_t leased = 0;
  /// Since the push of the oldest message that is ready or leased.
  std::optional<duration> oldest_age;
  queues::settings settings;
  quipu::ticket ticket;

  std::uint64_t depth() const { return ready + delayed + leased; }
};

struct list_request {
  /// Lists the queues whose names sort after this one.
  std::string after;
  std::uint32_t limit = 1000;
};

struct name_list {
  /// Without `@color`.
  std::vector<std::string> names;
  bool more = false;
  quipu::ticket ticket;
};

}  // namespace quipu::queues
