#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/message.hpp"
#include "messages/relay/parts.hpp"

// The records of relay.capnp as plain values. Any client can append to the relay's books, so
// reading one gives nothing if it is malformed.

namespace quipu::relay {

struct carried {
  new_record record;
  std::size_t following = 0;
  seqnum choice{};
};

std::string encode(const new_record& record, std::size_t following, seqnum choice);
std::optional<carried> carried_in(std::string_view data);

/// A part, as a Manifest lists it.
struct listed_part {
  seqnum id{};
  seqnum choice{};
  std::size_t records = 0;
  /// Of its first record in the target. It is not stored, but follows from the Manifest's own.
  seqnum landed{};
};

std::string encode_manifest(const std::vector<listed_part>& parts);
std::vector<listed_part> parts_listed_in(const record& manifest);

std::string encode_cursor(seqnum through);
std::optional<seqnum> cursor_in(std::string_view data);

message message_of(const itinerary& way);
std::optional<itinerary> itinerary_in(std::string_view data);

}  // namespace quipu::relay
