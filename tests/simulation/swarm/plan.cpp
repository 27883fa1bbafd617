#include "tests/simulation/swarm/plan.hpp"

#include "actors/placement.hpp"

namespace quipu::simulation {
namespace {

constexpr std::array<std::string_view, raw(fault::lost_disk) + 1> fault_names{
    "slow_link",      "broken_link",   "partition",    "partial_partition",
    "pause",          "kill",          "power_cut",    "blackout",
    "sigterm",        "crashed_actor", "slow_disk",    "stalled_disk",
    "failing_disk",   "full_disk",     "skewed_clock", "day_passes",
    "dropped_client", "swap",          "drain",        "apply",
    "wild_clock",     "flipped_bit",   "wiped_disk",   "lost_disk"};

void separate_roles(shape& drawn, dice& chance) {
  for (const auto role : {&node_roles::sequencer, &node_roles::storage, &node_roles::engine}) {
    for (std::size_t taken = chance.below(drawn.nodes.size() - 1); taken > 0; --taken) {
      chance.pick(drawn.nodes).*role = false;
    }
  }
}

shape draw_shape(dice& chance) {
  shape drawn{.nodes = std::vector<node_roles>(chance.any_of({1, 2, 3, 3, 3, 3, 3, 3, 5, 5}))};
  if (drawn.nodes.size() >= 3 && chance.one_in(drawn.nodes.size() == 3 ? 8 : 2)) {
    separate_roles(drawn, chance);
  }
  const std::uint32_t stores = drawn.count(&node_roles::storage);
  const std::uint32_t voters = drawn.count(&node_roles::sequencer);
  const std::uint32_t engines = drawn.count(&node_roles::engine);
  const bool is_usual = !chance.one_in(3);
  drawn.copies = is_usual ? std::min(stores, 3U) : chance.between(1, stores);
  const std::uint32_t most = std::min({drawn.copies, voters, engines});
  drawn.min_copies = is_usual || most < 2 ? std::min(most, 2U) : chance.between(2, most);
  drawn.sequencers = is_usual ? std::min(voters, 3U) : chance.between(drawn.min_copies, voters);
  drawn.engines = chance.one_in(2) ? engines : chance.between(1, engines);
  drawn.shards = chance.between(1, 4);
  drawn.order = chance.one_in(3) ? color_order::METALOG : color_order::TREE;
  drawn.deep_tree = !chance.one_in(3);
  return drawn;
}

tuning draw_tuning(dice& chance) {
  return {.record_cache_bytes = chance.any_of<std::size_t>({300, 4_KiB, 1_MiB}),
          .index_cache_bytes = chance.any_of<std::size_t>({300, 4_KiB, 1_MiB}),
          .segment_bytes = chance.any_of({32_KiB, 64_KiB, 128_KiB}),
          .reserve_bytes = 256_KiB,
          .aux_cache_bytes = chance.any_of<std::size_t>({100, 1_MiB}),
          .archive_after_bytes = chance.one_in(4) ? 0 : tuning{}.archive_after_bytes,
          .batch_bytes = chance.any_of<std::size_t>({100, 256_KiB}),
          .checkpoint_runs = chance.any_of<std::size_t>({4, 32, 65536}),
          .checkpoint_bytes = chance.any_of({256_KiB, 128_MiB}),
          .checkpoint_age = chance.any_of<duration>({20ms, 100ms, 400ms}),
          .chunk_runs = chance.any_of<std::size_t>({1, 3, 256}),
          .term_counter = chance.one_in(6) ? 40 : tuning{}.term_counter,
          .repair_bytes_per_second = chance.any_of({1_MiB, 64_MiB}),
          .scrub_bytes_per_second = chance.any_of({64_KiB, 4_MiB}),
          .absence_grace = chance.any_of<duration>({20ms, 200ms, 30s})};
}

/// Whether the promises hold on every shape with the fault.
bool affords(const std::vector<shape>& shapes, fault kind) {
  return std::ranges::all_of(shapes, [&](const shape& each) {
    const bool outvotes_one = each.count(&node_roles::sequencer) >= 3;
    return kind < fault::wild_clock ||
           (outvotes_one && (kind == fault::wild_clock || each.min_copies >= 2));
  });
}

void draw_faults(plan& drawn, dice& chance) {
  const std::uint64_t rarity = chance.any_of({2, 4, 4, 8});
  for (fault kind{}; kind <= fault::lost_disk; kind = after(kind)) {
    if (affords(drawn.shapes, kind) && chance.one_in(rarity)) {
      drawn.faults.insert(drawn.faults.end(), chance.between(1, 3), kind);
    }
    while (kind == fault::apply && contains(drawn.faults, kind) && drawn.shapes.size() < 3) {
      drawn.shapes.push_back(draw_shape(chance));
    }
  }
}

void draw_workload(plan& drawn, dice& chance) {
  drawn.requests = {request_kind::append, request_kind::append, request_kind::read};
  for (request_kind kind{}; kind <= request_kind::listing; kind = after(kind)) {
    const bool destroys = kind >= request_kind::trim && kind <= request_kind::retention;
    drawn.requests.insert(drawn.requests.end(),
                          chance.one_in(2) ? chance.between(1, destroys ? 1 : 4) : 0, kind);
  }
  drawn.books = {"a", "ab", "b"};
  drawn.books.resize(chance.between(1, 3));
  drawn.tags = {"x", "xy", "y"};
  drawn.tags.resize(chance.between(1, 3));
  drawn.clients = chance.between(2, 4);
  drawn.record_bytes = chance.any_of<std::size_t>({16, 64, 64, 600, 6000});
  drawn.client_timeout = chance.any_of<duration>({200ms, 2s, 10s});
}

}  // namespace

plan plan::of(std::uint64_t seed) {
  dice chance{~seed};
  plan drawn{.seed = seed, .shapes = {draw_shape(chance)}, .tuned = draw_tuning(chance)};
  drawn.pace = {chance.any_of<duration>({4us, 50us, 500us}), chance.any_of<duration>({100us, 2ms}),
                chance.any_of<duration>({400us, 8ms})};
  draw_faults(drawn, chance);
  draw_workload(drawn, chance);
  if (chance.one_in(12)) {
    for (shape& each : drawn.shapes) {
      each.colors.emplace_back("other");
      each.owners["other"] =
          each.deep_tree ? chance.any_of({"root", "odd", "even", "leaf-n1"}) : "root";
    }
  }
  const bool is_long = chance.one_in(contains(drawn.faults, fault::stalled_disk) ? 4 : 32);
  drawn.length = is_long ? chance.between(3s, 5s) : chance.between(300ms, 1200ms);
  const std::uint64_t most_rounds = chance.one_in(10) ? 40 : (is_long ? 16 : 6);
  drawn.fault_gap = drawn.length / chance.between(2, most_rounds);
  drawn.request_gap = drawn.length / chance.between(10, is_long ? 80 : 30);
  drawn.strikes_at_birth = chance.one_in(16);
  drawn.ambushes = chance.one_in(2);
  drawn.tests_tolerance = chance.one_in(8);
  return drawn;
}

std::string plan::summary() const {
  std::string text = fmt::format("seed {}, {} ms, faults:", seed, length / 1ms);
  for (const fault kind : faults) {
    text += fmt::format(" {}", fault_names.at(raw(kind)));
  }
  for (const shape& each : shapes) {
    text += "; " + each.summary();
  }
  return text;
}

}  // namespace quipu::simulation
