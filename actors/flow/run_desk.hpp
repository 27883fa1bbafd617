#pragma once

#include <map>

#include "actors/flow/decider.hpp"

namespace quipu::flow {

/// Serves those who start, await, describe, signal, cancel and resume runs.
class run_desk {
public:
  run_desk(tenure& term, journal& decisions, run_cache& runs, decider& rules)
      : tenure_{term}, journal_{decisions}, runs_{runs}, decider_{rules} {}

  void take(const incoming_call& call, run_request asked);
  void note(const run_ptr& settled);

private:
  /// A call whose action is done, and that is owed a view of its run.
  struct viewer {
    incoming_call call;
    std::uint32_t from = 0;
    bool is_new = false;
  };

  struct waiter {
    waiter(viewer waiting, const tenure& term) : owed{std::move(waiting)}, timeout{term} {}

    viewer owed;
    alarm timeout;
  };

  result<> act(const run_ptr& target, run_request& asked);
  void compare_input(const incoming_call& call, const run_ptr& target, run_request asked);
  void answer_or_wait(const run_ptr& target, viewer owed);
  void answer(const run_ptr& target, const viewer& owed);
  void refuse(const incoming_call& call, error why);

  tenure& tenure_;
  journal& journal_;
  run_cache& runs_;
  decider& decider_;
  std::map<std::pair<std::string, std::uint64_t>, waiter> waiters_;
  std::uint64_t serial_ = 0;
};

}  // namespace quipu::flow
