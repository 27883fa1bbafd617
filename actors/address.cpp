#include "actors/address.hpp"

#include <array>

namespace quipu {

std::string_view name_of(role_kind kind) {
  static constexpr std::array<std::string_view, raw(role_kind::connection) + 1> names{
      "supervisor", "gateway", "vault", "journal", "reader",    "keeper", "tables",  "store",
      "queue",      "flow",    "relay", "engine",  "sequencer", "tree",   "replica", "connection"};
  return names.at(raw(kind));
}

address address_from(wire::Address::Reader stored) {
  return {node_id{stored.getNode()}, role_kind{stored.getKind()}, color_id{stored.getColor()},
          term_id{stored.getTerm()}, stored.getIndex()};
}

void write(wire::Address::Builder to, const address& from) {
  to.setNode(raw(from.node));
  to.setKind(raw(from.kind));
  to.setColor(raw(from.color));
  to.setTerm(raw(from.term));
  to.setIndex(from.index);
}

}  // namespace quipu
