#pragma once

#include <map>

#include "actors/role.hpp"
#include "cluster/report.hpp"

namespace quipu {

/// Judges a node's disk by how the actors that block on it answer, or fail to.
class disk_watch {
public:
  void tick(outbox& out);
  void on(wire::DiskHealth::Reader answer, role_kind actor);
  /// Its probe, if one was out, is lost.
  void on_restart(role_kind actor);

  /// The worst that any of them shows.
  disk_health health() const;
  std::string problem() const;
  /// How many times the journal is known to have been opened.
  std::uint32_t opening() const { return opening_; }

private:
  struct watched {
    disk_health health = disk_health::GOOD;
    std::string why;
    /// In ticks, so that the time for which the whole node was held up does not count.
    std::optional<unsigned> silent_for;
  };

  const watched& worst() const;

  std::map<role_kind, watched> watched_{{role_kind::vault, {}},
                                        {role_kind::journal, {}},
                                        {role_kind::reader, {}},
                                        {role_kind::keeper, {}},
                                        {role_kind::tables, {}}};
  unsigned ticks_ = 0;
  std::uint32_t opening_ = 1;
};

}  // namespace quipu
