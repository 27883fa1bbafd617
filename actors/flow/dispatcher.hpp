#pragma once

#include <map>

#include "actors/flow/decider.hpp"
#include "actors/flow/dispatch_reply.hpp"

namespace quipu::flow {

/// Serves workers: takes their reports, holds their polls, and hands pending runs to them.
class dispatcher {
public:
  dispatcher(tenure& term, const table& rows, journal& decisions, run_cache& runs, schedule& times,
             decider& rules);

  void take(const incoming_call& call, exchange asked);
  void note(const run_ptr& settled);
  /// Tries the flow's halted runs again, with that worker first if one is named.
  void retry_halted(const offer& fresh, const std::string& worker = {});
  /// Answers the polls that there is something for. Attempts share the entry that is written next.
  void dispatch();
  std::size_t workers() const { return workers_.size(); }

private:
  /// A lane that a poll takes runs from, and the version that they are then on.
  struct source {
    std::string lane;
    std::string version;
    std::optional<endpoint> callee;
  };

  struct poll : dispatch_reply {
    poll(const incoming_call& call, exchange request, dispatcher& owner);

    exchange asked;
    std::vector<source> sources;
    alarm timeout;
    std::size_t bytes = 0;
  };
  using poll_ptr = std::shared_ptr<poll>;

  struct worker {
    poll_ptr waiting;
    instant heard;
    /// Its runs that have events it has not been sent.
    std::set<std::string> news;
    /// The pending runs that wait a while for it, because it has their executions.
    std::set<std::string> kept;
  };

  void take_reports(const incoming_call& call, exchange asked);
  void take_report(dispatch_reply::parcel& answer, const std::string& from, report& told);
  void take_poll(const incoming_call& call, exchange asked);
  result<worker*> admit(const exchange& asked);
  void stop_keeping();

  void add_endpoints(poll& front) const;
  void add_own_runs(const poll_ptr& taker, worker& owner);
  bool has_room(const poll& taker) const;
  bool assign_next(const poll_ptr& taker);
  void assign(const poll_ptr& taker, const source& from, const std::string& tag);

  tenure& tenure_;
  const table& table_;
  journal& journal_;
  run_cache& runs_;
  schedule& schedule_;
  decider& decider_;
  std::map<std::string, worker> workers_;
  /// By lane: the runs that are being read for an endpoint, which count against its concurrency.
  std::map<std::string, std::size_t> reserved_;
  /// With the worker to try first.
  std::map<std::string, std::string> halted_retries_;
  bool is_keeping_ = false;
  std::size_t turn_ = 0;
};

}  // namespace quipu::flow
