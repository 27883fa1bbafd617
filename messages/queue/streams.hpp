#pragma once

#include <string>
#include <string_view>

#include "messages/queue/requests.hpp"

// Where a queue keeps what. docs/queue.md has the table.

namespace quipu::queues {

/// Lane 0 has the pushes without a key. A key's hash picks one of the next, so a push needs to know
/// nothing of the settings; a shard is a set of lanes.
inline constexpr std::size_t ready_lanes = 1 + most_shards;
inline constexpr std::size_t delayed_lane = ready_lanes;
inline constexpr std::size_t all_lanes = ready_lanes + 1;

inline constexpr const char* steps_tag = "steps";
inline constexpr const char* inbox_tag = "inbox";
/// Names every push in the lanes of keys, which then need not be read while it stands still.
inline constexpr const char* keyed_tag = "keyed";
/// Its tags are the names of the color's queues that have work for the steward.
inline constexpr const char* chores_book = "queue-chores:all";
inline constexpr const char* shelf_prefix = "due/";

struct stream {
  enum class kind : std::uint8_t { lane, shelf, kept, pin };

  kind of = kind::lane;
  /// The lane, the second of log time, or the message's id.
  std::uint64_t number = 0;

  std::string tag() const;
  auto operator<=>(const stream&) const = default;
};

std::string book_of(std::string_view queue);
std::size_t lane_of(std::string_view key);
std::uint32_t shard_of(std::size_t lane, std::uint32_t shards);

/// A client's chore tells of something that the steward has yet to read. The steward's own only
/// marks the queue for a successor.
enum class chore_from : std::uint8_t { client, steward };
new_record chore_for(std::string_view queue, chore_from writer);
bool is_from_client(const record& chore);

}  // namespace quipu::queues
