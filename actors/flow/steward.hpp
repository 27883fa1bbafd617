#pragma once

#include "actors/flow/dispatcher.hpp"
#include "actors/flow/reaper.hpp"
#include "actors/flow/run_desk.hpp"

namespace quipu::flow {

/// A node's series, which all colors share.
struct flow_meters {
  prometheus::Counter& finished;
  prometheus::Counter& tenures;
};

/// All that runs a color's workflows during one tenure.
class steward {
public:
  /// Begins by reading the table.
  steward(service_context& context, const receipt& fenced, const flow_meters& meters);

  tenure& term() { return tenure_; }
  bool is_ready() const { return is_ready_ && !tenure_.ending(); }
  void take(const incoming_call& call);
  void work();
  /// Log time may have stepped.
  void reset_timer() { timer_due_ = never; }
  boost::json::object inspect() const;

private:
  void recover(const std::string& after_key);
  void serve(const incoming_call& call, exchange asked);
  void serve(const incoming_call& call, run_request asked);
  void serve(const incoming_call& call, const run_query& asked);
  void serve(const incoming_call& call, const settings_request& asked);
  void configure(const incoming_call& call, const settings_request& asked);
  void answer_confirmed(const incoming_call& call, result<message> reply);
  void note(const run_ptr& settled);

  flow_meters meters_;
  tenure tenure_;
  table table_;
  journal journal_{tenure_, table_};
  run_cache runs_{tenure_, table_};
  schedule schedule_{table_};
  decider decider_{tenure_, table_, journal_, runs_, schedule_};
  dispatcher dispatcher_{tenure_, table_, journal_, runs_, schedule_, decider_};
  run_desk desk_{tenure_, journal_, runs_, decider_};
  reaper reaper_{tenure_, table_};
  alarm timer_{tenure_};
  log_time timer_due_ = never;
  bool is_ready_ = false;
};

}  // namespace quipu::flow
