#pragma once

#include "tests/simulation/checks/trial.hpp"
#include "tests/simulation/swarm/plan.hpp"

namespace quipu::simulation {

/// The clients of one color. They know nothing of faults, and share what they have seen, so that
/// their guards, trims and Tickets mostly name real records.
class workload {
public:
  workload(trial& run, const plan& planned, const std::string& color);

  void start();
  void stop() { stopped_ = true; }
  /// A few requests from one client, without waiting for any.
  void burst();
  client& any_client() { return *chance_.pick(clients_); }

private:
  void issue(client& by, std::size_t follow_ups);
  operation::any_request draw_request();
  entry draw_append();
  entry draw_guarded();
  entry draw_keyed();
  query draw_query();
  query draw_waiting_query();
  aux_request draw_aux();
  consistency draw_level();
  seqnum draw_seqnum();
  std::string draw_tag_or_none();
  void learn(const operation& done);

  trial& run_;
  const plan& plan_;
  dice& chance_;
  history& history_;
  std::vector<client*> clients_;
  bool stopped_ = false;

  std::vector<entry> keyed_;
  /// Records that were acknowledged, with their books.
  std::vector<std::pair<std::string, seqnum>> written_{{"a", seqnum{1}}};
  std::map<std::pair<std::string, std::string>, seqnum> tails_;
};

}  // namespace quipu::simulation
