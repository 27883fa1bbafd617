#pragma once

#include "tests/simulation/checks/history.hpp"
#include "tests/simulation/checks/model.hpp"

namespace quipu::simulation {

/// Which rare paths have run, going only by what can be seen from outside the product.
class coverage {
public:
  void observe(const envelope& mail);
  void observe(metrics& meters);
  void observe(const history& told, const model& log);

  /// Counts the other's runs with this one's.
  void add(const coverage& other);
  /// Every probe, with the number of runs that reached it.
  const std::map<std::string_view, std::uint64_t>& runs() const { return runs_; }

private:
  void note(std::string_view probe, bool reached = true);
  void observe_agreement(const envelope& mail);
  void observe_data(const envelope& mail);

  std::map<std::string_view, std::uint64_t> runs_ = no_runs();
  static std::map<std::string_view, std::uint64_t> no_runs();

  std::pair<std::uint64_t, node_id> last_prepare_;
};

}  // namespace quipu::simulation
