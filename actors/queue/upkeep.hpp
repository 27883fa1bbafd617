#pragma once

#include "actors/queue/step_draft.hpp"

namespace quipu::queues {

/// A message that is unfinished for this long gets a stream of its own.
inline constexpr std::chrono::seconds lodging_time{10};

/// The part of a step that no call asks for. It acts only on the time that the state has proved.
class upkeep {
public:
  upkeep(const queue_state& state, const survey& seen, step_draft& draft)
      : state_{state}, seen_{seen}, draft_{draft} {}

  /// False if there is more to read, and so some pinned lease may have ended unseen.
  bool read_inbox();
  /// For records that turned out to be no messages.
  void drop(const std::vector<seqnum>& ids);
  void bury_doomed();
  void end_leases();
  void admit_delayed();
  /// Moves messages out of memory, and out of the way of trims.
  void move_resting();

  /// For any moment before this, the state shows all the messages that were ready.
  log_time blind_from() const;

private:
  void take_notice(wire::queue::Notice::Reader notice);
  void admit(held_message held, const stream& home, const record& stored);
  void sort_pushes();
  void empty_shelf();
  bool can_shelve(log_time due) const;
  void shelve_from(const timeline& line, std::size_t& resting);

  const queue_state& state_;
  const survey& seen_;
  step_draft& draft_;
  log_time blind_from_ = log_time::max();
};

/// When the state next changes by itself; and when a message that rests is next ready.
log_time next_upkeep(const queue_state& state);
log_time next_ready(const queue_state& state, const survey& seen);

}  // namespace quipu::queues
