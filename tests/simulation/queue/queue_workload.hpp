#pragma once

#include "tests/simulation/queue/asking.hpp"
#include "tests/simulation/queue/queue_history.hpp"
#include "tests/simulation/swarm/plan.hpp"

namespace quipu::queues {

/// Producers and careless consumers of one queue. They know nothing of faults.
class queue_workload {
public:
  queue_workload(simulation::trial& run, const simulation::plan& planned);

  void start();
  /// Once the faults are healed: finishes every message, and completes the history. Time passes.
  queue_history drain();

private:
  simulation::client& any_client() { return *chance_.pick(clients_); }
  session& any_session() { return session_of(run_, any_client()); }
  identity draw_identity();

  void produce();
  void consume();
  void note_claim(const message_list& claimed, duration span);
  void handle(const lease_receipt& held);
  void settle_by(verb how, const lease_receipt& held);
  void commit_with_effect(const lease_receipt& held);
  queue_history::lease& lease_of(const lease_receipt& held);
  void finish_all();
  void read_ends();

  simulation::trial& run_;
  const simulation::plan& plan_;
  simulation::dice& chance_;
  std::vector<simulation::client*> clients_;
  simulation::client* patient_ = nullptr;
  queue_history seen_;
  bool stopped_ = false;
};

}  // namespace quipu::queues
