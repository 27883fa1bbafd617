#pragma once

#include <list>

#include "actors/queue/upkeep.hpp"
#include "messages/queue/queue_call.hpp"

namespace quipu::queues {

/// Of the leases of one queue.
inline constexpr std::size_t most_leases = 131072;

/// A call that has not been answered.
struct waiting_call {
  incoming_call source;
  queue_call asked;
  /// It must be shown whatever was ready by then.
  log_time arrived{};
  unsigned rounds = 0;
  /// Held back while any message that it doomed has yet to reach the dead-letter queue.
  std::optional<message> reply;

  /// Whether it depends on which messages are ready.
  bool looks_at_messages() const;
};

using waiting_calls = std::list<waiting_call>;

survey_needs needs_of(const waiting_calls& calls);

/// Decides one step from a state, a survey and the waiting calls, and answers those that it served
/// once the step is in the log. The others wait for a later round.
class round {
public:
  struct setting {
    const std::string& queue;
    const queue_state& state;
    const survey& seen;
    service_context& world;
    disk_room room;
    /// The shard to try first.
    std::uint32_t& turn;
    /// Messages that were leased and proved to be malformed.
    std::vector<seqnum>& garbage;
  };

  round(setting given, waiting_calls& calls);

  step_draft& draft() { return draft_; }
  /// Whether some call waits for a later time to be proved.
  bool needs_time() const { return needs_time_; }
  /// Whether some call could be served by another round at once.
  bool is_unfinished() const { return is_unfinished_; }
  /// Once the state has taken the step, if there was one.
  void answer();

private:
  struct handout {
    waiting_call* call = nullptr;
    std::vector<held_message> messages;
  };

  void serve_holder(waiting_call& call);
  void settle(waiting_call& call);
  void pin(waiting_call& call);
  bool can_touch(const std::vector<lease_receipt>& receipts) const;
  void serve_lookers(waiting_calls& calls, log_time blind_from);
  void look(waiting_call& call, picker& order, bool sees_all);
  void claim(waiting_call& call, picker& order, bool sees_all);
  void peek(waiting_call& call, picker order);
  void redrive(waiting_call& call, picker& order);
  /// Whether the call repeats one that this round has served, which the next round will know of.
  bool is_twin(const waiting_call& call);
  /// Whether the call needs no serving, because it has been served or may have been.
  bool recall(waiting_call& call);
  void conclude(waiting_call& call, memo outcome);
  void deliver(handout& given);

  setting given_;
  step_draft draft_;
  std::size_t demand_left_;
  std::size_t leases_;
  absl::flat_hash_set<std::uint64_t> tokens_;
  bool needs_time_ = false;
  bool is_unfinished_ = false;

  std::vector<handout> handouts_;
  std::vector<std::pair<waiting_call*, memo>> outcomes_;
  std::vector<waiting_call*> pins_;
  std::vector<waiting_call*> descriptions_;
};

}  // namespace quipu::queues
