#pragma once

#include <map>

#include "actors/address.hpp"
#include "actors/engine/engine_status.hpp"
#include "messages/cluster.capnp.h"

// What a node tells its peers about itself. cluster.capnp says what each field means.

namespace quipu {

using disk_health = wire::Health;

std::string_view name_of(disk_health health);

struct color_report {
  term_id sealed{};
  node_id sealed_by{};
  std::string cause;
  std::optional<engine_status> engine;
  std::uint32_t generation = 0;
  bool failing = false;

  bool operator==(const color_report&) const = default;
};

struct report {
  boot_id boot{};
  disk_id disk{};
  cluster_id cluster{};
  std::uint64_t version = 0;
  std::uint64_t synced_version = 0;
  std::uint64_t founding = 0;
  disk_health health = disk_health::GOOD;
  bool stopping = false;
  std::vector<node_id> reaches;
  std::map<color_id, color_report> colors;
  std::map<std::pair<role_kind, color_id>, std::uint32_t> restarts;

  bool can_write() const { return health == disk_health::GOOD || health == disk_health::LOW; }
  /// An empty one if the node has said nothing of the color.
  const color_report& of(color_id color) const;

  bool operator==(const report&) const = default;
};

report report_from(wire::Report::Reader stored);
message message_of(const report& own);

}  // namespace quipu
