#pragma once

#include <algorithm>
#include <vector>

#include "actors/address.hpp"
#include "messages/view.capnp.h"

namespace quipu {

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::ranges::find(range, value) != range.end();
}

/// Who does what in one term of a color. See view.capnp.
struct placement {
  struct shard {
    node_id engine{};
    std::vector<node_id> replicas;

    bool operator==(const shard&) const = default;
  };

  struct member {
    node_id node{};
    boot_id boot{};
    disk_id disk{};

    bool operator==(const member&) const = default;
  };

  term_id term{};
  std::vector<node_id> sequencers;
  std::uint32_t quorum = 0;
  std::vector<node_id> engines;
  std::vector<shard> shards;
  std::vector<node_id> followers;
  std::vector<member> members;

  address sequencer_at(color_id color, std::size_t index) const {
    return {sequencers.at(index), role_kind::sequencer, color, term};
  }

  const member* find(node_id node) const {
    const auto found = std::ranges::find(members, node, &member::node);
    return found == members.end() ? nullptr : &*found;
  }

  bool writes(node_id engine) const {
    return std::ranges::find(shards, engine, &shard::engine) != shards.end();
  }

  bool operator==(const placement&) const = default;
};

placement placement_from(wire::Placement::Reader stored);
void write(wire::Placement::Builder to, const placement& from);

}  // namespace quipu
