#pragma once

#include "actors/flow/effects.hpp"
#include "actors/flow/run_cache.hpp"

namespace quipu::flow {

/// The rules of workflows. Each public function makes whole decisions about a run that is in
/// memory. decider.cpp has a run's life, commands.cpp what workers say, and operations.cpp how each
/// kind of operation comes to its end.
class decider {
public:
  decider(tenure& term, table& rows, journal& decisions, run_cache& runs, schedule& times);

  /// Takes up the work in a row of the table that has been read.
  void recover(const std::string& key, const row& found);
  /// Passes some notices on, and looks at some runs that are due. Says when there will be more.
  log_time work();

  result<> start(const run_ptr& unused, events::started origin);
  result<> signal(const run_ptr& target, events::signalled sent);
  void cancel(const run_ptr& target, bool force);
  void resume(const run_ptr& target, const std::string& version);
  /// The run must be pending. Returns the first event that the worker needs.
  std::uint32_t begin_attempt(const run_ptr& target, const std::string& worker,
                              const std::string& version, duration lease);
  /// The report must be of the run's present attempt.
  void take(const run_ptr& target, report& told);

  /// Is told of each run that may have changed.
  std::function<void(const run_ptr&)> on_settled;

private:
  void record(const run_ptr& target, event happened) { journal_.add(target, std::move(happened)); }
  void move(const run_ptr& target, events::moved next);
  void crash(const run_ptr& target, std::string message);
  void end(const run_ptr& target, events::moved ending);
  /// Draws every conclusion that is due, and brings the run's row up to date.
  void settle(const run_ptr& target);
  void decide(const run_ptr& target);
  run_row row_of(const run& target) const;
  void post(notice_row notice);
  void deliver(const std::string& key);
  void look_at(const std::string& tag);

  result<> obey(const run_ptr& target, command& given, std::uint32_t seen);
  result<> open(const run_ptr& target, command& given);
  result<> prepare(const run& target, const command& given, events::opened& opened);
  result<> take_outcome(const run_ptr& target, command& given);
  void take_failure(const run_ptr& target, const operation& step, command& given);
  void suspend(const run_ptr& target, bool keep, std::uint32_t seen);

  void begin_operation(const run_ptr& target, std::uint32_t position, command& given);
  outcome start_child(const run_ptr& parent, const events::opened& call, command& given);
  void advance(const run_ptr& target, const operation& open);
  void advance_body(const run_ptr& target, const operation& open);
  void advance_signal(const run_ptr& target, const events::opened& opened);
  void advance_effect(const run_ptr& target, const events::opened& opened);
  std::optional<outcome> try_lock(const run& target, const events::opened& opened);
  std::optional<outcome> try_claim(const run& target, const events::opened& opened,
                                   std::string lock);
  outcome begin_transaction(const run& target, const events::opened& opened);
  outcome abort_transaction(const run& target, const events::opened& opened);
  outcome unlock(const run& target, const events::opened& opened);
  void conclude(const run_ptr& target, const events::opened& opened, outcome ended);
  void abandon(const run_ptr& target, const events::opened& opened, std::string why);

  tenure& tenure_;
  table& table_;
  journal& journal_;
  run_cache& runs_;
  schedule& schedule_;
  locks locks_;
  transactions transactions_;
  effects effects_;
  /// The keys of the notices that are yet to be passed on.
  std::deque<std::string> notices_;
};

/// Whether the report or delivery is of the attempt that holds the run.
bool holds(const attempt_id& attempt, const run& target);

}  // namespace quipu::flow
