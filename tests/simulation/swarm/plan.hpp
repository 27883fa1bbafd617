#pragma once

#include "tests/simulation/world/world.hpp"

namespace quipu::simulation {

enum class fault : std::uint8_t {
  slow_link,
  broken_link,
  partition,
  partial_partition,
  pause,
  kill,
  power_cut,
  blackout,
  sigterm,
  crashed_actor,
  slow_disk,
  stalled_disk,
  failing_disk,
  full_disk,
  skewed_clock,
  day_passes,
  dropped_client,
  swap,
  drain,
  apply,
  // These need a cluster that can afford them.
  wild_clock,
  flipped_bit,
  wiped_disk,
  lost_disk,
};

enum class request_kind : std::uint8_t {
  append,
  guarded_append,
  keyed_append,
  hurried_append,
  trim,
  deletion,
  retention,
  read,
  waiting_read,
  aux,
  listing,
};

/// All that a seed decides before its run begins. Each leaves much out, so that what it keeps is
/// tried hard and is not masked by the rest.
struct plan {
  static plan of(std::uint64_t seed);
  std::string summary() const;

  std::uint64_t seed = 0;
  /// The cluster starts as the first, and may be changed to any.
  std::vector<shape> shapes;
  tuning tuned;
  simulation::pace pace;

  /// One that is listed twice is drawn twice as often.
  std::vector<fault> faults;
  std::vector<request_kind> requests;
  std::vector<std::string> books;
  std::vector<std::string> tags;
  std::size_t clients = 0;
  std::size_t record_bytes = 0;
  duration client_timeout{};

  /// For how long faults strike and clients ask, and about how often.
  duration length{};
  duration fault_gap{};
  duration request_gap{};
  /// Whether faults begin even before the first term.
  bool strikes_at_birth = false;
  /// Whether faults also lie in wait for steps of the protocols.
  bool ambushes = false;
  /// Whether the cluster, once it has recovered, has to bear the loss of a node.
  bool tests_tolerance = false;
};

}  // namespace quipu::simulation
