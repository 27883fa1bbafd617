#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

#include "messages/flow/protocol.hpp"

namespace quipu::flow {

/// An error that trying again cannot mend. It ends a step without a retry, and a run after its
/// compensations. An operation that has failed throws one.
class terminal : public std::runtime_error {
public:
  explicit terminal(const std::string& message, std::string code = "terminal")
      : std::runtime_error{message}, code_{std::move(code)} {}

  const std::string& code() const { return code_; }

private:
  std::string code_;
};

/// What a body is given. `key` and `seq` are the same for every try, by any worker.
struct step_info {
  std::string key;
  seqnum seq{};
  std::uint32_t try_number = 0;
  /// The run's position. What a body joins into it is recorded with its result.
  ticket position;
};

/// Returns JSON text. It may be attempted more than once, and may not use the run's context.
using step_body = std::function<std::string(step_info&)>;

class execution;
struct operation_slot;

/// An operation that has been made, and may not have ended.
class pending {
public:
  /// Waits for the result, as JSON text, or throws `terminal`.
  std::string get() const;

private:
  friend class run_context;

  pending(execution& owner, std::shared_ptr<operation_slot> slot)
      : owner_{&owner}, slot_{std::move(slot)} {}

  execution* owner_;
  std::shared_ptr<operation_slot> slot_;
};

/// All that a workflow function may wait for. Values are JSON text. What returns a `pending` goes
/// on in parallel, and its body, like a compensation, may outlive the function's variables: capture
/// those by value.
class run_context {
public:
  explicit run_context(execution& owner) : owner_{&owner} {}

  const std::string& run_id() const;

  std::string step(std::string name, step_body body, const retry_policy& retry = {}) const;
  pending start_step(std::string name, step_body body, const retry_policy& retry = {}) const;
  /// Compensations run in reverse if the function ends by throwing `terminal`.
  void undo(std::string name, std::function<void(step_info&)> body,
            const retry_policy& retry = {}) const;

  void sleep(duration span) const { start_sleep(span).get(); }
  pending start_sleep(duration span) const;
  /// The value is `null` if the time runs out.
  std::string signal(std::string name, std::optional<duration> timeout = {}) const;
  pending start_signal(std::string name, std::optional<duration> timeout = {}) const;
  /// Waits for the first to end, and gives its index.
  std::size_t first_of(std::span<const pending> racing) const;

  log_time now() const;
  /// In [0, 1).
  double random() const;

  std::string call(std::string flow, std::string input) const;
  pending start_call(std::string flow, std::string input) const;
  /// Starts a child that nothing waits for, and gives its id.
  std::string send(std::string flow, std::string input) const;

  /// False if the time runs out.
  bool lock(std::string name, std::optional<duration> timeout = {}) const;
  void unlock(std::string name) const;

  /// `null` if there is no such object.
  std::string get(std::string store, std::string key) const;
  void put(std::string store, std::string key, std::string document) const;
  /// These two give the new document.
  std::string patch(std::string store, std::string key, std::string json_patch) const;
  std::string merge(std::string store, std::string key, std::string merge_patch) const;
  void erase(std::string store, std::string key) const;
  void push(std::string queue, std::string message) const;
  void ack(std::string queue, std::string receipt) const;

  /// What `body` does through its argument, children included, takes effect as a whole or not at
  /// all. It is repeated if it loses a conflict.
  std::string transaction(const std::function<std::string(const run_context&)>& body) const;

private:
  pending open(operation_kind kind, std::string name = {}, std::string key = {},
               std::string value = {}) const;
  pending open_timed(operation_kind kind, std::string name, std::optional<duration> span) const;
  pending make(command opening, step_body body = {}, const retry_policy& retry = {}) const;

  execution* owner_;
  std::optional<std::uint32_t> transaction_;
};

/// Takes the input and returns the result. It must be deterministic, and must not block.
using workflow = std::function<std::string(const run_context&, const std::string& input)>;

}  // namespace quipu::flow
