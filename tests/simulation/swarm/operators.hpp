#pragma once

#include <set>

#include "tests/simulation/checks/trial.hpp"
#include "tests/simulation/swarm/plan.hpp"

namespace quipu::simulation {

/// People who send commands through whichever node they reach, heedless of faults and of each
/// other.
class operators {
public:
  operators(trial& run, const plan& planned)
      : run_{run}, plan_{planned}, chance_{run.around.chance} {}

  void swap();
  void apply();
  /// `stop` is called if the node is found safe to stop.
  void drain(node& drained, std::function<void()> stop);
  void declare_lost(node& gone);
  /// Calls `confirmed` if the node itself reports the cluster whole.
  void ask_if_whole(node& asked, std::function<void()> confirmed);

  /// Waits for the open commands, and then restarts the drained nodes. Time passes.
  void finish();

private:
  using listener = std::function<void(const result<boost::json::value>&)>;

  void send(const std::string& name, const boost::json::object& argument, listener done = {},
            node* through = nullptr);
  void poll_drain(node& drained, const std::function<void()>& stop, unsigned polls_left);

  trial& run_;
  const plan& plan_;
  dice& chance_;
  std::size_t open_ = 0;
  bool finishing_ = false;
  std::set<std::string> drained_;
};

}  // namespace quipu::simulation
