#include <doctest/doctest.h>

#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/story.hpp"

namespace quipu::simulation {
namespace {

shape with_colors(int count) {
  shape many;
  for (int number = 1; number < count; ++number) {
    many.colors.push_back(fmt::format("c{}", number));
  }
  return many;
}

TEST_CASE("a hundred colors are led from every node, and move on together when one dies") {
  const shape many = with_colors(100);
  story s{many};
  const auto placed = [&](const std::string& color) -> const placement& {
    return s.wire.latest_placement(s.wire.color_named(color));
  };
  for (const node* each : s.around.installed()) {
    CHECK(std::ranges::count(many.colors, each->id, [&](const auto& color) {
            return placed(color).sequencers.front();
          }) >= 20);
  }
  const auto layout = [&] { return s.command(s.n2, "status").value().at("layout").as_int64(); };
  const std::int64_t before = layout();
  s.n1.end(ending::kill);
  s.wait(200ms);
  CHECK(std::ranges::all_of(
      many.colors, [&](const auto& color) { return placed(color).find(s.n1.id) == nullptr; }));
  CHECK(layout() - before <= 3);
  s.n1.start();
  demand_whole(s);
}

TEST_CASE("the colors in use share a node's record cache") {
  tuning tuned = brisk_tuning();
  tuned.record_cache_bytes = 64_KiB;
  tuned.index_cache_bytes = 64_KiB;
  const shape few = with_colors(4);
  story s{few, tuned};
  for (const std::string& color : few.colors) {
    client& writer = s.new_client(s.n1, {.color = color});
    for (int round = 0; round < 40; ++round) {
      s.await(s.submit(writer, s.record("a", 2_KiB)));
    }
  }
  std::uint64_t cached = 0;
  for (const auto& [where, hosted] : s.n1.actors()) {
    cached += where.kind == role_kind::engine
                  ? hosted->inspect().at("record_cache_bytes").to_number<std::uint64_t>()
                  : 0;
  }
  CHECK(cached > 32_KiB);
  CHECK(cached <= 64_KiB);
  s.finish();
}

}  // namespace
}  // namespace quipu::simulation
