#pragma once

#include <functional>
#include <map>
#include <memory>

#include "messages/flow/protocol.hpp"
#include "messages/logbook.hpp"

namespace quipu::flow {

/// A worker's side of the exchanges, with no socket and no clock. It keeps a poll open, batches
/// reports with one unanswered for each attempt, renews leases, and repeats what fails.
class worker_link {
public:
  using transport = std::function<void(exchange, callback<exchange_reply>)>;

  struct listener {
    /// Gets each task, and what follows for that attempt until it is over or replaced.
    std::function<void(delivery&, const ticket&)> on_delivery;
    std::function<void(const std::vector<std::string>&)> on_colors;
    std::function<void(const error&)> on_failure;
  };

  /// `poll` says who the worker is and what it runs. Its `take` is the most attempts held at once.
  worker_link(exchange poll, transport send, listener told);

  // These do nothing for an attempt that is no longer held.
  void queue(const attempt_id& attempt, command next);
  /// With `wants_more`, a report is sent even if it has no commands.
  void note_seen(const attempt_id& attempt, std::uint32_t seen, bool wants_more);
  /// No command is unsent or unanswered.
  bool is_quiet(const attempt_id& attempt) const;

  /// Sends what is due, and says when to call it again. Also call it after anything has happened.
  instant work(instant now);
  void stop_taking() { taking_ = false; }
  std::size_t held() const { return held_.size(); }

private:
  struct held_attempt {
    report next;
    bool unanswered = false;
    bool wanted = false;
    bool ended = false;
    bool reported_lately = false;
  };

  held_attempt* find(const attempt_id& attempt);
  void want(held_attempt& attempt);
  void renew_leases();
  void send_reports();
  void send(std::shared_ptr<exchange> reports);
  void poll();
  void receive(exchange_reply& reply);
  void note_failure(const error& why);

  exchange poll_;
  transport send_;
  listener told_;
  /// By the run's key.
  std::map<std::string, held_attempt> held_;
  std::vector<std::string> wanted_;
  std::vector<std::shared_ptr<exchange>> failed_;
  /// The `take` of the latest poll, while it is open.
  std::optional<std::uint32_t> polling_;
  std::uint64_t polls_ = 0;
  std::uint32_t failures_ = 0;
  bool must_pause_ = false;
  bool taking_ = true;
  instant paused_until_;
  instant renew_at_;
  std::shared_ptr<void> alive_ = std::make_shared<bool>();
};

}  // namespace quipu::flow
