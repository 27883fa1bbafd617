#include <doctest/doctest.h>

#include "messages/queue/operations.hpp"
#include "tests/simulation/flow/flow_rig.hpp"
#include "tests/simulation/swarm/faults.hpp"

namespace quipu::simulation {
namespace {

using flow::run_context;
using flow::step_info;

constexpr std::size_t accounts = 3;
constexpr std::size_t orders = 12;

/// What lies outside Quipu.
struct outside_world {
  /// A sloppy one ignores keys, which the checks must notice.
  bool honours_keys = true;
  std::set<std::string> keys;
  std::size_t charges = 0;

  std::string charge(const step_info& step) {
    charges += keys.insert(step.key).second || !honours_keys ? 1 : 0;
    return "null";
  }
};

long number_in(const std::string& document) {
  return document == "null" || document.empty() ? 0 : std::stol(document);
}

std::string add_to(const run_context& ctx, const std::string& key, long amount) {
  ctx.put("bank", key, std::to_string(number_in(ctx.get("bank", key)) + amount));
  return "null";
}

/// An order is charged, counted in three ways, and moves its number between two accounts.
std::vector<flow::flow_definition> shop(outside_world& outside) {
  const auto order = [&outside](const run_context& ctx, const std::string& input) {
    const long number = std::stol(input);
    ctx.step("charge", [&outside](step_info& step) { return outside.charge(step); });
    ctx.patch("bank", "patched", R"([{"op":"increment","path":"/n","value":1}])");
    ctx.lock("till");
    add_to(ctx, "locked", 1);
    ctx.unlock("till");
    ctx.transaction([&](const run_context& tx) {
      add_to(tx, std::to_string(number % accounts), -number);
      tx.push("receipts", input);
      return tx.call("deposit", input);
    });
    return ctx.signal("shipped");
  };
  const auto deposit = [](const run_context& ctx, const std::string& input) {
    const long number = std::stol(input);
    return add_to(ctx, std::to_string(number / 2 % accounts), number);
  };
  const auto open_shop = [](const run_context& ctx, const std::string&) {
    ctx.put("bank", "patched", "{}");
    return "null";
  };
  return {{"order", order}, {"deposit", deposit}, {"open", open_shop}};
}

void place_order(flow_rig& rig, std::size_t number) {
  const std::string id = std::to_string(number);
  rig.insist<flow::run_view>(
      flow::run_request{.action = flow::run_action::start, .flow = "order", .id = id, .value = id},
      [&rig, id](const result<flow::run_view>& started) {
        CHECK(started);
        rig.insist<flow::run_view>(
            flow::run_request{flow::run_action::signal, "order", id, "shipped", id, "", "token"},
            [](const result<flow::run_view>& sent) { CHECK(sent); });
      });
}

void trouble_workers(trial& run, flow_rig& rig, outside_world& outside, duration length) {
  dice& chance = run.around.chance;
  const auto hire = [&] {
    rig.hire(shop(outside),
             {.kept = chance.any_of<std::size_t>({0, 100}), .lease = flow_rig::lease})
        .body_time = 100ms;
  };
  hire();
  for (int count = 0; count < 4; ++count) {
    run.around.events.in(chance.between(0us, length), [&, hire] {
      flow_worker& victim = rig.workers.back();
      victim.pause(true);
      if (chance.one_in(2)) {
        run.around.events.in(chance.between(100ms, 2s), [&victim] { victim.pause(false); });
      }
      hire();
    });
  }
}

void check_shop(flow_rig& rig) {
  std::array<long, accounts> balances{};
  for (std::size_t number = 0; number < orders; ++number) {
    rig.start("order", std::to_string(number), std::to_string(number));
    CHECK(rig.result_of("order", std::to_string(number)) == std::to_string(number));
    balances.at(number % accounts) -= static_cast<long>(number);
    balances.at(number / 2 % accounts) += static_cast<long>(number);
  }
  for (std::size_t account = 0; account < accounts; ++account) {
    CHECK(number_in(rig.object("bank", std::to_string(account))) == balances.at(account));
  }
  CHECK(rig.object("bank", "patched") == fmt::format(R"({{"n":{}}})", orders));
  CHECK(rig.object("bank", "locked") == std::to_string(orders));
  CHECK(rig.await<queues::status>(
               [](session& log, auto done) { queues::describe(log, "receipts", done); })
            .value()
            .depth() == orders);
}

/// Returns how many charges took effect.
std::size_t run_shop(std::uint64_t seed, outside_world outside) {
  const plan planned = plan::of(seed);
  INFO("seed ", seed, ": ", planned.summary());
  trial run{seed, planned.tuned, planned.pace,
            std::getenv("QUIPU_TRACE") != nullptr ? verbosity::events : verbosity::silent};
  run.install(planned.shapes.front());
  flow_rig rig{run};
  std::deque<workload> loads;
  loads.emplace_back(run, planned, "main");
  faults trouble{run, planned, loads};
  flow_worker& opener = rig.hire(shop(outside));
  rig.start("open", "shop");
  rig.result_of("open", "shop");
  opener.pause(true);

  trouble_workers(run, rig, outside, planned.length);
  for (std::size_t number = 0; number < orders; ++number) {
    run.around.events.in(run.around.chance.between(0us, planned.length),
                         [&rig, number] { place_order(rig, number); });
  }
  trouble.start();
  run.around.events.run_for(planned.length);
  trouble.heal();
  check_shop(rig);
  return outside.charges;
}

std::uint64_t number_from_environment(const char* name, std::uint64_t usual) {
  const char* given = std::getenv(name);
  return given != nullptr ? std::stoull(given) : usual;
}

TEST_CASE("under every fault, each effect of each run is applied once" *
          doctest::test_suite("any order")) {
  const std::uint64_t first = number_from_environment("QUIPU_FIRST_SEED", 1);
  for (std::uint64_t seed = first; seed < first + number_from_environment("QUIPU_SEEDS", 12);
       ++seed) {
    CAPTURE(seed);
    CHECK(run_shop(seed, {}) == orders);
  }
}

TEST_CASE("an outside service that ignores keys is caught charging twice" *
          doctest::test_suite("any order")) {
  std::uint64_t seed = 1;
  while (seed < 30 && run_shop(seed, {.honours_keys = false}) == orders) {
    ++seed;
  }
  CHECK(seed < 30);
}

}  // namespace
}  // namespace quipu::simulation
