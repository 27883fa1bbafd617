#pragma once

#include <absl/container/flat_hash_set.h>

#include "actors/queue/bodies.hpp"

namespace quipu::queues {

/// How much a step may copy. When the disks are full a few copies still go ahead, since one
/// unfinished message can hold up the trimming of all that follow it.
enum class disk_room : std::uint8_t { plenty, ration, none };

/// A step being decided, with the records and guards that go with it. It changes each message at
/// most once, and the state not at all.
class step_draft {
public:
  step_draft(std::string queue, const queue_state& state, disk_room room);

  progress& reached() { return step_.progress; }
  const step& decided() const { return step_; }
  disk_room room() const { return room_; }
  bool is_empty() const;
  bool has_touched(seqnum id) const { return touched_.contains(id); }
  /// Whether one more call, however large, is sure to fit in the entry.
  bool has_room() const;
  bool has_room_to_copy() const;
  /// Whether that many more leases can be ended, if all are pinned.
  bool has_guards_for(std::size_t leases) const;

  void admit(held_message held);
  void lease(const pick& picked, duration span, std::uint64_t token);
  void extend(const held_message& held, duration span);
  void reissue(held_message held);
  void pin(const held_message& held);
  void finish(const held_message& held);
  /// For a message that a transaction has acknowledged, and so unpinned.
  void finish_unguarded(seqnum id);
  /// Ends an attempt. The message rests for `pause`, or for its back-off, unless it is doomed.
  void give_back(const held_message& held, std::optional<duration> pause, std::string reason);
  void release(const held_message& held);
  void remember(memo outcome);

  // Each of these copies the message's record.
  void keep(const held_message& held);
  void shelve(const held_message& held);
  void bury(const held_message& held);
  void redrive(const pick& picked, const std::string& to);

  /// Once `wanted` has been fetched.
  entry complete();

  bodies wanted;

private:
  enum class purpose : std::uint8_t { keep, shelve, bury, redrive };

  struct copy {
    held_message source;
    purpose why = purpose::keep;
    /// With `keep`, the record that waits for the bytes.
    std::size_t record = 0;
    std::string to;
  };

  void add(change made);
  void pass(const pick& picked);
  /// The message with no lease, whose pin this entry ends.
  held_message unleased(const held_message& held);
  std::uint16_t add_record(const stream& home);
  void add_copy(copy planned, bool is_fresh = false);
  new_record moved(const copy& planned, stored_message body);

  std::string queue_;
  std::string book_;
  const queue_state& state_;
  disk_room room_;
  step step_;
  std::vector<new_record> records_;
  std::vector<guard> guards_;
  std::vector<copy> copies_;
  absl::flat_hash_set<seqnum> touched_;
  std::size_t step_bytes_ = 0;
  std::size_t copy_bytes_ = 0;
};

/// The pause after that many failed attempts.
duration backoff_after(std::uint32_t attempts, const settings& chosen);

}  // namespace quipu::queues
