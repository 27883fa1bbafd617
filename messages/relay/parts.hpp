#pragma once

#include <string>
#include <vector>

#include "messages/limits.hpp"
#include "messages/logbook.hpp"

namespace quipu::relay {

/// A relay's entry also holds a Manifest and a Cursor.
inline constexpr std::size_t part_records = limits::entry_records - 2;

/// Whether an entry's books, which are spelled `name` or `name@color`, are in several colors.
bool spans_colors(const entry& request);
/// Refuses what only one color can judge: guards and deadlines.
result<> check_unconditional(const entry& request);
/// Whether a relay could get the records into their color. On success, about their size.
result<std::size_t> check_part(const entry& records);

/// An append's records for one color.
struct part {
  std::string color;
  /// Their books have lost their `@color`.
  std::vector<new_record> records;
  /// The index that each has in the append.
  std::vector<std::size_t> places;
};

/// A multi-color append that its broker and all its targets can accept.
struct split_append {
  /// In the order of their first records.
  std::vector<part> parts;
  std::string idempotency_key;
  std::size_t records = 0;
  std::size_t bytes = 0;
};

result<split_append> split(entry request);
std::uint64_t fingerprint_of(const split_append& append);

/// The way that an append goes. See Itinerary in relay.capnp.
struct itinerary {
  cluster_id cluster{};
  std::string broker_name;
  color_id broker{};
  std::vector<color_id> targets;
  seqnum choice{};
  seqnum relayed{};
};

/// What the broker is to log: the same for the same arguments.
entry brokered(const split_append& append, const itinerary& way);

/// Whether the Ticket came from the color with this id, and not from another of the same name.
inline bool is_from(const ticket& given, cluster_id cluster, color_id color) {
  return given.bound_for(cluster, color).value_or(no_seqnum) != no_seqnum;
}

}  // namespace quipu::relay
