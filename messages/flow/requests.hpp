#pragma once

#include "messages/flow/protocol.hpp"
#include "messages/session.hpp"

// What callers and operators ask of the flow actor. A flow is named without its color.

namespace quipu::flow {

enum class run_action : std::uint8_t { describe, start, signal, cancel, resume };

struct run_request {
  run_action action{};
  std::string flow;
  std::string id;
  /// Of the signal.
  std::string name;
  /// The input, or the signal's value.
  std::string value;
  std::string version;
  /// Tells a repeat of this start or signal from another like it, so it should be random.
  std::string token;
  /// Stands in for the token, and is refused if another request has used it.
  std::string idempotency_key;
  /// What the run's reads must reflect.
  quipu::ticket position;
  /// The first step to describe.
  std::uint32_t from = 0;
  /// Cancels without running compensations.
  bool force = false;
  /// How long the answer waits for the run to finish or halt.
  duration wait{};
  quipu::consistency consistency;
};

struct step_view {
  std::uint32_t position = 0;
  operation_kind kind{};
  std::string name;
  /// `running`, `waiting`, `done` or `failed`.
  run_status status{};
  std::uint32_t tries = 0;
  /// Of a step or a compensation.
  seqnum seq{};
  /// The last one, also if a later try succeeded.
  fault error;
  std::string child;
};

struct run_view {
  run_status status{};
  /// This request began the run.
  bool is_new = false;
  /// Empty unless the run is done.
  std::string result;
  fault error;
  std::string version;
  std::uint32_t attempts = 0;
  std::string parent_flow;
  std::string parent_id;
  log_time created{};
  log_time updated{};
  std::vector<step_view> steps;
  /// The `from` that gives more steps, or 0.
  std::uint32_t next = 0;
  /// Also covers what a finished run wrote and read.
  quipu::ticket ticket;
};

struct run_query {
  std::string flow;
  std::optional<run_status> status;
  std::uint32_t limit = 100;
  /// An earlier page's `next`.
  std::string after;
  quipu::consistency consistency;
};

struct listed_run {
  std::string id;
  run_status status{};
};

struct run_list {
  std::vector<listed_run> runs;
  /// Empty on the last page.
  std::string next;
  quipu::ticket ticket;
};

enum class settings_action : std::uint8_t {
  show,
  retain,
  add_endpoint,
  remove_endpoint,
  /// Tells `main` that the color named in `flow` has endpoints.
  announce_color,
};

struct settings_request {
  settings_action action{};
  std::string flow;
  duration retention{};
  endpoint callee;
  std::string idempotency_key;
  quipu::consistency consistency;
};

struct flow_settings {
  duration retention = usual_retention;
  /// The newest last. A reply leaves their secrets out.
  std::vector<endpoint> endpoints;
  quipu::ticket ticket;
};

/// For `run_request::token`, and a worker's name. Roles and simulations must not call it.
std::string random_token();

result<> check(const run_request& request);
result<> check(const run_query& request);
result<> check(const settings_request& request);
result<> check(const exchange& request);
result<> check_value(std::string_view what, std::string_view value);

void ask(session& log, const run_request& request, callback<run_view> done);
void ask(session& log, const run_query& request, callback<run_list> done);
void ask(session& log, const settings_request& request, callback<flow_settings> done);
void ask(session& log, const exchange& request, callback<exchange_reply> done);

}  // namespace quipu::flow
