#pragma once

#include <deque>
#include <set>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "actors/queue/step.hpp"

namespace quipu::queues {

/// The ids of held messages, in the order of a time.
using timeline = absl::btree_set<std::pair<log_time, seqnum>>;

/// The first time in `line` that is after `time`, or the end of time.
log_time first_after(const timeline& line, log_time time);
log_time first_of(const timeline& line);

/// What the steps of a queue add up to. Nothing else changes it. It knows the messages that wait in
/// lanes and on shelves only by cursors.
class queue_state {
public:
  static constexpr std::size_t most_memos = 8192;

  /// Takes the next record of `steps`.
  void replay(const record& next);
  void apply(const step& decided, seqnum seq, log_time time);

  /// The last record of `steps`, and its time: the latest that is proved to have come.
  seqnum last() const { return last_; }
  log_time time() const { return time_; }
  /// The record that replay began with. It changes if the queue has been purged.
  seqnum first() const { return first_; }
  const queues::progress& progress() const { return progress_; }

  const absl::btree_map<seqnum, held_message>& held() const { return held_; }
  const held_message* find(seqnum id) const;
  /// Null if the receipt is stale.
  const held_message* holder_of(const lease_receipt& receipt) const;
  std::vector<held_message> leased_by(std::uint64_t token) const;
  const memo* memo_of(std::uint64_t token) const;
  const std::deque<memo>& memos() const { return memos_; }
  /// When the latest memo that has been dropped was made.
  seqnum forgotten() const { return forgotten_; }

  const timeline& leases() const { return leases_; }
  /// Both rest: those that have had an attempt, and those that have not.
  const timeline& retries() const { return retries_; }
  const timeline& delayed() const { return delayed_; }
  std::size_t resting() const { return retries_.size() + delayed_.size(); }
  const timeline& doomed() const { return doomed_; }
  /// Those whose record shares its stream with others, by `since`.
  const timeline& lodgers() const { return lodgers_; }

  /// Where the last whole snapshot begins, or 0.
  seqnum snapshot() const { return snapshot_; }
  /// A measure of the replay and the garbage that a snapshot would save.
  std::size_t weight() const { return weight_; }
  /// The streams that have gained garbage since the last snapshot.
  const std::set<stream>& litter() const { return litter_; }

private:
  void pass(seqnum seq);
  timeline& line_of(const held_message& held);
  void hold(held_message held);
  void index(const held_message& held);
  void unindex(const held_message& held);
  void finish(seqnum id);
  void remember(const memo& outcome);
  void move_to(const queues::progress& reached);

  seqnum first_{};
  seqnum last_{};
  log_time time_{};
  queues::progress progress_;
  absl::btree_map<seqnum, held_message> held_;

  timeline leases_;
  timeline retries_;
  timeline delayed_;
  timeline doomed_;
  timeline lodgers_;
  absl::btree_set<std::pair<std::uint64_t, seqnum>> by_token_;

  /// Oldest first. The map has each token's count of memos before it, forgotten ones included.
  std::deque<memo> memos_;
  absl::flat_hash_map<std::uint64_t, std::size_t> memo_numbers_;
  std::size_t memos_forgotten_ = 0;
  seqnum forgotten_{};

  seqnum snapshot_{};
  std::size_t weight_ = 0;
  std::set<stream> litter_;
};

}  // namespace quipu::queues
