#include <map>

#include <doctest/doctest.h>

#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/queue/queue_workload.hpp"
#include "tests/simulation/swarm/faults.hpp"

namespace quipu::queues {
namespace {

using namespace std::chrono_literals;

std::uint64_t from_environment(const char* name, std::uint64_t usual) {
  const char* given = std::getenv(name);
  return given == nullptr ? usual : std::stoull(given);
}

/// Runs a queue's workload beside the log's own, under the faults that the seed picks.
queue_history history_of(std::uint64_t seed) {
  simulation::plan planned = simulation::plan::of(seed);
  planned.tuned.snapshot_records = seed % 2 == 0 ? 8 : 64;
  const auto level = simulation::verbosity(from_environment("QUIPU_TRACE", 0));
  simulation::trial run{seed, planned.tuned, planned.pace, level};
  run.install(planned.shapes.front());
  std::deque<simulation::workload> loads;
  loads.emplace_back(run, planned, "main");
  queue_workload jobs{run, planned};
  simulation::faults trouble{run, planned, loads};
  jobs.start();
  trouble.start();
  run.around.events.run_for(planned.length);
  loads.front().stop();
  trouble.heal();
  simulation::demand_whole(run);
  return jobs.drain();
}

/// The first history that `spoil` can spoil, spoilt.
template <class Spoil>
std::string fault_after(Spoil spoil) {
  static std::map<std::uint64_t, queue_history> known;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    if (!known.contains(seed)) {
      known[seed] = history_of(seed);
    }
    for (const auto& [id, leases] : known[seed].leases) {
      queue_history spoilt = known[seed];
      if (spoil(spoilt, id, spoilt.leases[id])) {
        return fault_in(spoilt);
      }
    }
  }
  return "no history could be spoilt";
}

// QUIPU_FIRST_SEED and QUIPU_SEEDS choose others, and QUIPU_TRACE shows what happens.
TEST_CASE("under faults, a queue loses nothing and never gives a message two live leases") {
  const std::uint64_t first = from_environment("QUIPU_FIRST_SEED", 1);
  std::size_t redelivered = 0;
  std::size_t dead = 0;
  std::size_t effects = 0;
  for (std::uint64_t seed = first; seed < first + from_environment("QUIPU_SEEDS", 60); ++seed) {
    CAPTURE(seed);
    queue_history seen;
    CHECK_NOTHROW(seen = history_of(seed));
    CHECK(fault_in(seen) == "");
    redelivered +=
        std::ranges::count_if(seen.leases, [](auto& each) { return each.second.size() > 1; });
    dead += seen.dead.size();
    effects += seen.effects.size();
  }
  CHECK(redelivered > 0);
  CHECK(dead > 0);
  CHECK(effects > 0);
}

TEST_CASE("the checker of queue histories finds each kind of fault") {
  using enum queue_history::fate;
  const auto ran_out = [](const auto& leases) {
    return leases.size() > 1 && leases.begin()->second.fate == none;
  };
  CHECK(fault_after([&](auto&, seqnum, auto& leases) {
          leases.begin()->second.end = leases.rbegin()->second.start + 1us;
          return ran_out(leases);
        }).ends_with("had two live leases"));
  CHECK(fault_after([&](auto&, seqnum, auto& leases) {
          leases.begin()->second.fate = acked;
          return leases.size() > 1;
        }).ends_with("came back after it was acknowledged"));
  CHECK(fault_after([](auto& seen, seqnum id, auto&) {
          seen.pushes["unseen"].id = id;
          return true;
        }).ends_with("was lost"));
  CHECK(fault_after([](auto& seen, seqnum, auto& leases) {
          seen.effects.insert(seen.effects.end(), 2, leases.begin()->second.data);
          return true;
        }).ends_with("was finished twice"));
  CHECK(fault_after([](auto& seen, seqnum, auto& leases) {
          seen.pushes[leases.begin()->second.data].delay = 1000h;
          return true;
        }).ends_with("came early"));
  CHECK(fault_after([](auto& seen, seqnum, auto& leases) {
          auto first = leases.extract(leases.begin());
          first.key() = seqnum{1};
          leases.insert(std::move(first));
          return fault_in(seen) != "";
        }).ends_with("was overtaken"));
}

}  // namespace
}  // namespace quipu::queues
