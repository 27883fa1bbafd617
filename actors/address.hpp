#pragma once

#include <string_view>

#include "messages/host.capnp.h"
#include "messages/ids.hpp"
#include "messages/library.hpp"
#include "messages/message.hpp"

namespace quipu {

enum class role_kind : std::uint8_t {
  // One of each on every node.
  supervisor,
  gateway,
  vault,
  journal,
  reader,
  keeper,
  tables,
  // One of each on every node, in the order of `library`. In an address, the color names one of its
  // services, and the index a connection of that service.
  store,
  queue,
  flow,
  relay,
  // One for each color.
  engine,
  // One for each color and term. The index is a replica's shard, or a tree node's place.
  sequencer,
  tree,
  replica,
  /// Not an actor: a client's connection to a front end, numbered by the index.
  connection,
};

std::string_view name_of(role_kind kind);

/// Whether the role makes blocking calls, and so needs a thread of its own.
constexpr bool blocks(role_kind kind) {
  return kind >= role_kind::vault && kind <= role_kind::tables;
}

constexpr role_kind actor_of(library which) {
  return after(role_kind::store, raw(which));
}

constexpr bool is_library(role_kind kind) {
  return kind >= role_kind::store && kind < role_kind::engine;
}

/// Whether what it sends comes from a session, and has passed through a gateway.
constexpr bool is_client(role_kind kind) {
  return kind == role_kind::connection || is_library(kind);
}

/// Names an actor by its role. Placements supply the node, so no role asks whether a peer is local.
struct address {
  node_id node{};
  role_kind kind{};
  color_id color{};
  term_id term{};
  std::uint32_t index = 0;

  /// The actor that takes the mail sent here.
  address recipient() const { return is_library(kind) ? address{node, kind} : *this; }

  auto operator<=>(const address&) const = default;
};

address address_from(wire::Address::Reader stored);
void write(wire::Address::Builder to, const address& from);

struct envelope {
  address from;
  address to;
  message body;
};

}  // namespace quipu
