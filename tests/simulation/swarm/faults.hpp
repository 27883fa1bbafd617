#pragma once

#include "tests/simulation/swarm/operators.hpp"
#include "tests/simulation/swarm/workload.hpp"

namespace quipu::simulation {

/// Strikes with the plan's faults, often several close together, and ends each after a while.
class faults {
public:
  faults(trial& run, const plan& planned, std::deque<workload>& loads);

  void start();
  /// Ends all that are under way, and strikes no more. Time passes.
  void heal();

private:
  void spring_ambush(const envelope& mail);
  void strike(fault kind, node& target);
  void hurt_network(fault kind, node& one, node& other);
  void hurt_process(fault kind, node& target);
  void hurt_disk(fault kind, node& target);
  void hurt_clock(fault kind, node& target);
  void command(fault kind, node& target);

  void separate(node& from, node& to, bool silently, duration span);
  void take_down(node& target, ending how, duration span);
  void crash_actor(node& target);
  void ail(node& target, fault kind);
  void damage(fault kind, node& chosen);
  void flip_bits(node& target);
  void wipe(node& target, bool declared);

  /// Calls `undo` after `span`, or on healing if that comes first.
  void for_a_while(duration span, std::function<void()> undo);
  duration draw_span();
  node& any_node();

  trial& run_;
  world& world_;
  const plan& plan_;
  dice& chance_;
  std::deque<workload>& loads_;
  operators operators_;

  bool healed_ = false;
  /// A type of message for each ambush that is laid.
  std::vector<std::uint64_t> ambushes_;
  std::map<std::uint64_t, std::function<void()>> undoings_;
  std::uint64_t last_undoing_ = 0;
  /// The one node whose disk may be damaged or whose clock may be wild.
  node* damaged_ = nullptr;
  node* wild_ = nullptr;
  std::uint64_t damages_ = 0;
};

}  // namespace quipu::simulation
