#include "tests/simulation/swarm/run.hpp"

#include <atomic>
#include <thread>

#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/swarm/faults.hpp"

namespace quipu::simulation {
namespace {

std::string_view name_of(promise broken) {
  static constexpr std::array names{"synced before it is acknowledged",
                                    "nothing is lost",
                                    "linearizable",
                                    "once and in order",
                                    "free of clocks",
                                    "bounded",
                                    "nothing crashes",
                                    "progress"};
  return names.at(raw(broken) - 1);
}

void carry_out(const plan& planned, trial& tried) {
  tried.around.trace("{}", planned.summary());
  tried.install(planned.shapes.front());
  std::deque<workload> loads;
  for (const std::string& color : planned.shapes.front().colors) {
    loads.emplace_back(tried, planned, color).start();
  }
  faults trouble{tried, planned, loads};
  tried.around.events.in(planned.strikes_at_birth ? 0us : planned.fault_gap / 2,
                         [&] { trouble.start(); });
  tried.around.events.run_for(planned.length);
  std::ranges::for_each(loads, &workload::stop);
  trouble.heal();
  demand_recovery(tried, planned.books);
  if (planned.tests_tolerance) {
    demand_tolerance(tried, planned.books);
  }
}

}  // namespace

std::string run_report::complaint() const {
  return fmt::format(
      "seed {0} breaks \"{1}\": {2}\n  replay it: quipu_simulate --first {0} --seeds 1 --trace",
      seed, name_of(failure->broken), failure->what());
}

run_report run(const plan& planned, verbosity level, const std::function<void(world&)>& sabotage) {
  trial tried{planned.seed, planned.tuned, planned.pace, level};
  if (sabotage) {
    sabotage(tried.around);
  }
  std::optional<violation> failure;
  try {
    carry_out(planned, tried);
  } catch (const violation& found) {
    failure = found;
  } catch (const std::exception& thrown) {
    failure = violation{promise::no_crash, thrown.what()};
  }
  return {planned.seed, failure, tried.around.digest(), tried.reached};
}

sweep_report sweep(std::uint64_t first, std::uint64_t count, unsigned jobs, verbosity level) {
  sweep_report all;
  std::mutex guard;
  std::atomic<std::uint64_t> taken = 0;
  const auto work = [&] {
    for (std::uint64_t offset = taken++; offset < count; offset = taken++) {
      const run_report one = run(plan::of(first + offset), level);
      const std::scoped_lock lock{guard};
      all.reached.add(one.reached);
      if (one.failure) {
        all.complaints[one.seed] = one.complaint();
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < jobs) {
    helpers.emplace_back(work);
  }
  work();
  helpers.clear();
  return all;
}

}  // namespace quipu::simulation
