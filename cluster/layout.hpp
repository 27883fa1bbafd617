#pragma once

#include "actors/placement.hpp"
#include "cluster/config.hpp"
#include "messages/cluster.capnp.h"

// The agreed state of the cluster. cluster.capnp says what each field means.

namespace quipu {

inline constexpr node_roles no_roles{false, false, false};

/// As cluster.toml spells them.
std::vector<std::string_view> names_of(const node_roles& roles);

struct member {
  node_id id{};
  node_config config;
  node_roles retiring = no_roles;
  bool leaving = false;
  disk_id disk{};
  bool lost = false;
  boot_id draining{};

  bool runs_engines() const { return config.roles.engine || retiring.engine; }
  bool operator==(const member&) const = default;
};

struct voter {
  node_id node{};
  disk_id disk{};

  bool operator==(const voter&) const = default;
};

struct closed_term {
  std::uint32_t last_cut = 0;
  std::vector<disk_id> sequencers;
  std::vector<std::vector<disk_id>> shards;

  bool operator==(const closed_term&) const = default;
};

struct color_state {
  color_id id{};
  color_config config;
  term_id term{1};
  std::optional<placement> live;
  std::vector<closed_term> closed;
  log_time time;
  bool declared = true;
  bool closing = false;

  term_id first_closed() const {
    return term_id{raw(term) - static_cast<std::uint32_t>(closed.size())};
  }
  /// Null unless the term has ended and is still remembered.
  const closed_term* closed_as(term_id old) const {
    return old >= first_closed() && old < term ? &closed[raw(old) - raw(first_closed())] : nullptr;
  }

  bool operator==(const color_state&) const = default;
};

struct reconfiguration {
  std::string color;
  term_id term{};
  std::string sequencer;
  std::string cause;
  log_time time;
  duration seal{};
  duration copy{};

  bool operator==(const reconfiguration&) const = default;
};

struct layout {
  /// 0 before the cluster's first layout is known.
  std::uint64_t version = 0;
  cluster_id cluster{};
  std::vector<member> members;
  std::vector<voter> voters;
  std::uint64_t voters_since = 0;
  std::vector<color_state> colors;
  std::vector<reconfiguration> history;
  std::vector<tree_node_config> tree;
  color_id last_color{};

  std::size_t majority() const { return voters.size() / 2 + 1; }
  /// A vote is a disk's, because a wiped node has forgotten its promises. But of two voters, both
  /// must agree, so the one that remembers is enough, and without the other nothing could go on.
  bool may_vote(node_id node, disk_id disk) const {
    return voters.size() == 2 ? std::ranges::find(voters, node, &voter::node) != voters.end()
                              : contains(voters, voter{node, disk});
  }
  const member* find(node_id node) const;
  const color_state* find(color_id color) const;
  const color_state* color_named(std::string_view name) const;
  /// The color exists, and this is its first term that has not ended.
  bool is_current(color_id color, term_id term) const {
    return find(color) != nullptr && find(color)->term == term;
  }
  std::string name_of(node_id node) const;
  /// As in "n1, n2".
  std::string names_of(const std::vector<node_id>& nodes) const;
  std::vector<node_id> engine_nodes() const;
  color_state& add_color(color_config config);

  bool operator==(const layout&) const = default;
};

layout layout_from(wire::Layout::Reader stored);
message message_of(const layout& agreed);

/// Erases from a map by color what it has of those that the layout does not.
template <class ByColor>
void forget_removed(ByColor& kept, const layout& agreed) {
  std::erase_if(kept, [&](const auto& each) { return agreed.find(each.first) == nullptr; });
}

}  // namespace quipu
