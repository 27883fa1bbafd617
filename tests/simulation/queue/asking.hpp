#pragma once

#include "messages/queue/in_transaction.hpp"
#include "messages/queue/operations.hpp"
#include "tests/simulation/checks/trial.hpp"

namespace quipu::queues {

/// The client's session, knowing the time.
inline session& session_of(simulation::trial& run, simulation::client& by) {
  session& log = by.ask();
  log.advance(run.around.events.now());
  return log;
}

/// Calls `start(session, done)`, and lets time pass until it is answered.
template <class T, class Start>
result<T> outcome_of(simulation::trial& run, simulation::client& by, Start start) {
  const auto outcome = std::make_shared<std::optional<result<T>>>();
  start(session_of(run, by), [outcome](result<T> given) { *outcome = std::move(given); });
  run.wait_until([&] { return outcome->has_value(); }, "the queue's answer");
  return std::move(**outcome);
}

/// The same, for what must succeed.
template <class T, class Start>
T success_of(simulation::trial& run, simulation::client& by, Start start) {
  auto outcome = outcome_of<T>(run, by, start);
  simulation::demand(outcome.has_value(), simulation::promise::progress, "a request failed: {}",
                     outcome ? "" : outcome.error().message);
  return std::move(*outcome);
}

}  // namespace quipu::queues
