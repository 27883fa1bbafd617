#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "actors/address.hpp"
#include "messages/view.capnp.h"

namespace quipu {

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::ranges::find(range, value) != range.end();
}

using color_order = wire::Order;

/// How many of a shard's batches may be sent and not yet applied. So each shows that all but that
/// many before it are committed, and a seal has only that many to look at.
inline constexpr std::uint32_t shard_window = 16;

/// Who does what in one term of a color. See view.capnp.
struct placement {
  struct shard {
    node_id engine{};
    std::vector<node_id> replicas;
    std::uint32_t leaf = 0;

    bool operator==(const shard&) const = default;
  };
  struct branch {
    std::string name;
    node_id node{};
    std::uint32_t parent = 0;

    bool operator==(const branch&) const = default;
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
  std::vector<branch> tree;

  color_order order() const { return tree.empty() ? color_order::METALOG : color_order::TREE; }
  /// The owner is a sequencer.
  address tree_node_at(color_id color, std::uint32_t place) const {
    return place == 0 ? sequencer_at(color, 0)
                      : address{tree.at(place).node, role_kind::tree, color, term, place};
  }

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
