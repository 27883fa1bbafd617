#pragma once

#include <map>
#include <set>

#include "messages/disk.capnp.h"
#include "messages/frames.hpp"

namespace quipu {

/// What the answers to a seal show, taken together: a run of cuts that is known to be committed,
/// and who holds each of the later ones.
class term_tail {
public:
  struct loose_cut {
    /// What has to be on enough disks: the cut, or in tree order the batch that carries it.
    frame_key key;
    /// Set once it is at hand.
    std::optional<message> frame;
    /// The nodes that can supply it, and those that have all that it takes.
    std::vector<node_id> sources;
    std::set<node_id> holders;
  };

  void add(wire::TermTail::Reader held, node_id node);
  void note_committed(std::uint32_t cut, log_time time);
  /// Ends the term with the gap-free run. From then on, answers only add holders.
  void fix_end();

  /// The cuts that are not known to be committed; once the end is fixed, only those within it.
  std::map<std::uint32_t, loose_cut>& loose() { return loose_; }
  const std::map<std::uint32_t, loose_cut>& loose() const { return loose_; }
  loose_cut* find(const frame_key& key);
  std::uint32_t end() const { return std::max(end_.value_or(0), committed_); }
  /// No cut of the term that could be within the end is later.
  log_time time() const { return time_; }

private:
  loose_cut* add(wire::Cut::Reader cut, node_id source);

  std::uint32_t committed_ = 0;
  std::map<std::uint32_t, loose_cut> loose_;
  std::optional<std::uint32_t> end_;
  log_time time_;
};

}  // namespace quipu
