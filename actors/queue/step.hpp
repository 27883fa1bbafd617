#pragma once

#include <array>
#include <vector>

#include "messages/queue/records.hpp"
#include "messages/queue/streams.hpp"

namespace quipu::queues {

enum class phase : std::uint8_t {
  /// Ready at `until`.
  resting,
  /// Until `until`.
  leased,
  /// Out of attempts, and not yet in the dead-letter queue.
  doomed,
};

/// A message that a cursor has passed and that is not finished. Its bytes stay in the log.
struct held_message {
  seqnum id{};
  log_time pushed{};
  /// Where its record is.
  queues::stream stream;
  seqnum place{};
  std::uint32_t bytes = 0;

  queues::phase phase = phase::resting;
  std::uint32_t attempts = 0;
  log_time until{};
  /// When it began to hold up the trimming of its stream. Zero for the time of the step.
  log_time since{};
  /// The step that gave the lease, or zero for this one; and the token of that claim.
  seqnum lease{};
  std::uint64_t token = 0;
  /// The record that transactions guard on, if any has asked.
  seqnum pin{};
  std::string reason;
  /// A repeat of the claim has been given the lease too.
  bool reissued = false;
};

/// A message as a step leaves it.
struct change {
  held_message message;
  /// `until` counts from the time of the step.
  bool timed = false;
  /// Unless 0, `place` or `pin` is the record that comes this far after the step in its entry.
  std::uint16_t place_offset = 0;
  std::uint16_t pin_offset = 0;

  held_message ordered_at(seqnum seq, log_time time) const;
};

struct lane_cursor {
  seqnum next{};
  /// How many records it has ever passed.
  std::uint64_t taken = 0;

  bool operator==(const lane_cursor&) const = default;
};

/// How far a queue has come in each of its streams.
struct progress {
  queues::settings settings;
  std::array<lane_cursor, all_lanes> lanes;
  seqnum inbox{};
  /// The shelves before this one are empty, and this one is below `shelf_next`.
  std::uint64_t shelf = 0;
  seqnum shelf_next{};
  std::uint64_t shelved = 0;

  bool operator==(const progress&) const = default;
};

/// The outcome of a settlement or a redrive.
struct memo {
  std::uint64_t token = 0;
  std::uint32_t moved = 0;
  /// The horizon of the round that decided it.
  seqnum made{};
  /// For each receipt, or empty if none was.
  std::vector<bool> stale;
};

/// All that one round decided.
struct step {
  /// The last record of `steps` before it, which its entry guards on.
  seqnum previous{};
  /// The steps from `snapshot` (if 0, this one alone) through this one restate everything.
  bool ends_snapshot = false;
  seqnum snapshot{};

  queues::progress progress;
  std::vector<change> changes;
  std::vector<seqnum> finished;
  std::vector<memo> memos;
  /// In a snapshot: when the latest memo that it leaves out was made.
  seqnum forgotten{};
};

/// About what each takes in a step's record.
std::size_t bytes_of(const held_message& held);
std::size_t bytes_of(const memo& outcome);

/// The step's record comes first, so that the entry's seqnum is the step's. Draining a queue
/// takes steps, so the entry goes ahead when the disks are full.
entry entry_of(const step& decided, const std::string& book, std::vector<new_record> others = {},
               std::vector<guard> guards = {});
std::optional<step> step_in(std::string_view record);

void write(wire::queue::Memo::Builder to, const memo& from);
/// The record that keeps a message on a shelf, and what such a record says.
std::string shelved_copy(const held_message& held, const stored_message& body);
std::optional<held_message> shelved_in(std::string_view record);

}  // namespace quipu::queues
