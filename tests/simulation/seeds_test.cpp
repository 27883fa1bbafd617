#include <doctest/doctest.h>

#include "tests/simulation/swarm/run.hpp"

namespace quipu::simulation {
namespace {

// These choose their orders themselves.
TEST_SUITE_BEGIN("any order");

TEST_CASE("a seed replays exactly, and another seed runs differently") {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    const std::uint64_t digest = run(plan::of(seed)).digest;
    CHECK(run(plan::of(seed)).digest == digest);
    CHECK(run(plan::of(seed + 1)).digest != digest);
  }
}

TEST_CASE("thousands of seeds keep every promise, and reach every rare path") {
  const sweep_report found = sweep(1, 4000, 2);
  if (!found.complaints.empty()) {
    FAIL(found.complaints.size(), " seeds failed. The first: ", found.complaints.begin()->second);
  }
  for (const auto& probe : found.reached.runs()) {
    CHECK_MESSAGE(probe.second > 0, "in no run: ", std::string{probe.first});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace quipu::simulation
