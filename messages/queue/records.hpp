#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "messages/message.hpp"
#include "messages/queue/queue.capnp.h"
#include "messages/queue/requests.hpp"

// The records that both clients and stewards read or write.

namespace quipu::queues {

/// A record of `content`, described by `header` unless that is null.
std::string sealed(std::string content, const message* header);

struct unsealed {
  std::string_view content;
  std::optional<message> header;
};

std::optional<unsealed> unseal(std::string_view record, std::uint64_t header_type);

/// What `parse(header, content)` makes of a record. Anyone can append anything, so a record that is
/// malformed, or of another version, gives nothing.
template <class Header, class Parse>
auto parse_record(std::string_view record, Parse parse)
    -> decltype(parse(typename Header::Reader{}, record)) try {
  const auto parts = unseal(record, capnp::typeId<Header>());
  if (!parts) {
    return std::nullopt;
  }
  return parse(parts->header ? parts->header->template as<Header>() : typename Header::Reader{},
               parts->content);
} catch (const kj::Exception&) {
  return std::nullopt;
}

/// What a message carries besides its data.
struct wrapping {
  std::string key;
  std::string ticket;
  duration delay{};
  std::optional<origin> dead_letter;
};

struct stored_message {
  /// Points into the record.
  std::string_view data;
  queues::wrapping wrapping;
};

std::optional<stored_message> message_in(std::string_view record);
void write(wire::queue::Envelope::Builder to, const wrapping& from);
/// The record that pushes a message. If that is delayed, the entry needs a client's chore too.
new_record push_record(std::string_view queue, std::string data, const wrapping& around);

void write(wire::queue::Settings::Builder to, const settings& from);
settings settings_from(wire::queue::Settings::Reader stored);
void write(wire::queue::Receipt::Builder to, const lease_receipt& from);
lease_receipt receipt_from(wire::queue::Receipt::Reader stored);

}  // namespace quipu::queues
