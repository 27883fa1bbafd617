#pragma once

#include "actors/queue/round.hpp"

namespace quipu::queues {

/// What a color's queues have in common.
struct queue_grounds {
  service_context& world;
  const tuning& tuned;
  prometheus::Counter& steps;
  /// Asks for `work` to be called once the mailbox is empty.
  std::function<void(const std::string& queue)> schedule;
  /// The chores up to here have been seen, so they need no place in the book's own stream.
  seqnum chores_seen{};
};

/// A queue in its steward's memory. It runs one round at a time: what is asked meanwhile makes the
/// next one bigger.
class open_queue : public std::enable_shared_from_this<open_queue> {
public:
  open_queue(queue_grounds& grounds, std::string name);

  void take(const incoming_call& source, queue_call asked);
  /// The book of chores names the queue, so it may have garbage.
  void note_chore(bool is_news);
  /// Starts a round if one is due. False if the queue has nothing to do, and is to be forgotten.
  bool work();
  boost::json::object inspect() const;

private:
  void stir();
  bool is_settled() const;
  void admit_arrivals();
  void begin_round();
  void decide();
  void found();
  void commit();
  void end_round(bool wrote);
  void answer_held_back();
  void tidy(bool restates);
  void end_tidying();
  void on_failure(const error& why);
  void rest();

  bool is_cramped() const { return world_.now() < cramped_until_; }
  disk_room take_room();

  /// The next log time that must be proved by a step, and when to try.
  log_time next_time() const;
  instant when(log_time time) const;
  /// The end of time if the queue has nothing to do.
  instant next_round() const;
  void watch_for_pushes();

  queue_grounds& grounds_;
  service_context& world_;
  std::string name_;
  errands io_;
  queue_state state_;
  survey seen_{io_, state_};
  std::optional<round> round_;
  std::uint32_t turn_ = 0;
  std::vector<seqnum> garbage_;

  /// Those that the last survey began after, and those that have come since.
  waiting_calls calls_;
  waiting_calls arrivals_;

  bool busy_ = false;
  bool stirred_ = false;
  /// A queue that has had a call stays in memory for a while.
  instant kept_until_;
  instant paused_until_;
  /// The disks were full a moment ago. One step until then may copy a little.
  instant cramped_until_;
  bool has_ration_ = false;
  /// Steps that only prove a time slow down while log time lags behind this node's idea of it.
  instant next_tick_;
  duration tick_pause_{};
  std::optional<instant> tidy_at_;
  /// The last step that this node wrote with a chore.
  seqnum last_chore_{};
  std::optional<alarm_id> alarm_;
  bool watching_ = false;
};

}  // namespace quipu::queues
