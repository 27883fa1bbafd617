#pragma once

#include <map>

#include "clients/cpp/flow/fiber.hpp"
#include "clients/cpp/flow/run_context.hpp"
#include "messages/flow/worker_link.hpp"

namespace quipu::flow {

/// Runs `work` on any thread, and afterwards, but not before it returns, `then` on the worker's
/// own. `then` must also be destroyed there.
using body_runner = std::function<void(std::function<void()> work, std::function<void()> then)>;

struct operation_slot {
  command opening;
  step_body body;
  retry_policy retry;
  bool is_opened = false;
  /// The try that is to be made, or 0, and the last that was begun.
  std::uint32_t due_try = 0;
  std::uint32_t begun_try = 0;
  seqnum seq{};
  /// 1 for the execution's first operation to end, and so on. 0 until it has.
  std::size_t ended_as = 0;
  std::string value;
  fault why;
};

/// One invocation of a workflow function, by the rules in docs/step-protocol.md.
class execution : public std::enable_shared_from_this<execution> {
public:
  execution(const workflow& function, worker_link& link, const body_runner& run_body);
  execution(execution&&) = delete;
  ~execution();

  void begin_attempt(const attempt_id& attempt);
  void apply(delivery& told, const ticket& position);
  /// Gives the attempt back as soon as no body is running.
  void wind_down();
  /// Nothing more is sent for it.
  void drop() { is_reporting_ = false; }

  const attempt_id& attempt() const { return attempt_; }
  std::uint32_t seen() const { return seen_; }
  bool is_suspended() const { return is_suspended_; }

  // For the function.
  std::shared_ptr<operation_slot> make(command opening, step_body body, const retry_policy& retry);
  void add_compensation(std::function<void()> undo) { compensations_.push_back(std::move(undo)); }
  void wait_until(const std::function<bool()>& is_over);

private:
  using slot_ptr = std::shared_ptr<operation_slot>;

  void run_function();
  command call_function();
  void check_not_abandoned();
  void resume();

  void on(events::started& happened);
  void on(const events::opened& happened);
  void on(const events::run& happened);
  void on(const events::wait& happened);
  void on(events::done& happened);
  void on(events::failed& happened);
  void on(const auto& /*hidden*/) {}
  void end_operation(operation_slot& slot);

  void proceed();
  void send_open(const slot_ptr& slot);
  void start_body(const slot_ptr& slot);
  void take_outcome(operation_slot& slot, command outcome, const ticket& reached);
  void end_attempt(command last);

  const workflow& function_;
  worker_link& link_;
  const body_runner& run_body_;
  attempt_id attempt_;
  std::string input_;
  seqnum first_seq_{};
  /// What the run has been handed and has reached, and what the exchanges have covered.
  ticket position_;
  ticket delivered_;

  /// Those whose end is not in the history yet.
  std::map<std::uint32_t, slot_ptr> slots_;
  std::vector<slot_ptr> unsent_;
  std::vector<slot_ptr> due_;
  std::vector<std::function<void()>> compensations_;
  std::optional<command> ending_;
  std::uint32_t made_ = 0;
  std::size_t ended_ = 0;
  std::uint32_t seen_ = 0;
  std::size_t running_ = 0;
  bool has_more_ = false;
  bool is_reporting_ = false;
  bool is_suspended_ = false;
  bool is_winding_down_ = false;
  /// How often the function has been told to unwind, counting from 1 once it should.
  unsigned abandonment_ = 0;
  fiber fiber_{[this] { run_function(); }};
};

}  // namespace quipu::flow
