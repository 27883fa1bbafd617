#include <CLI/CLI.hpp>

#include "tests/simulation/swarm/run.hpp"

int main(int argc, char** argv) {
  using namespace quipu::simulation;
  std::uint64_t seeds = 1000;
  std::uint64_t first = 1;
  unsigned jobs = 1;
  int trace = 0;
  CLI::App options{"Runs Quipu's own code under seeded faults, and checks its promises."};
  options.add_option("--seeds", seeds, "How many seeds to run")->capture_default_str();
  options.add_option("--first", first, "The first of them")->capture_default_str();
  auto* threads =
      options.add_option("--jobs", jobs, "How many to run at once")->check(CLI::Range(1, 1024));
  options.add_flag("--trace", trace, "Print logs, faults and requests; twice, every message too")
      ->excludes(threads);
  CLI11_PARSE(options, argc, argv);

  const sweep_report found = sweep(first, seeds, jobs, static_cast<verbosity>(std::min(trace, 2)));
  for (const auto& [probe, runs] : found.reached.runs()) {
    if (trace == 0) {
      fmt::print("{:8} {}\n", runs, probe);
    }
  }
  for (const auto& [seed, complaint] : found.complaints) {
    fmt::print("{}\n", complaint);
  }
  fmt::print("{} of {} seeds failed\n", found.complaints.size(), seeds);
  return found.complaints.empty() ? 0 : 1;
}
