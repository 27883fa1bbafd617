#include <map>

#include <doctest/doctest.h>

#include "actors/flow/records.hpp"
#include "tests/simulation/flow/flow_rig.hpp"

namespace quipu::simulation {
namespace {

using flow::run_context;
using flow::run_status;

std::vector<flow::flow_definition> echo_after_signal() {
  return {{"f", [](const run_context& ctx, const std::string& input) {
             const std::string kept = ctx.step("echo", [&](flow::step_info&) { return input; });
             return input == "null" || ctx.signal("go") == "true" ? kept
                                                                  : throw flow::terminal{"no"};
           }}};
}

void start_many(flow_story& s, std::size_t count,
                const std::function<std::string(std::size_t)>& input) {
  std::size_t started = 0;
  for (std::size_t index = 0; index < count; ++index) {
    s.insist<flow::run_view>(flow::run_request{.action = flow::run_action::start,
                                               .flow = "f",
                                               .id = std::to_string(index),
                                               .value = input(index)},
                             [&](const result<flow::run_view>& seen) { started += seen ? 1 : 0; });
  }
  s.wait_until([&] { return started == count; }, "every start");
}

TEST_CASE(
    "10,000 timers, many with one deadline, each fire once and none early across a failover") {
  constexpr std::size_t count = 10'000;
  flow_story s;
  const log_time shared_deadline = s.around.true_time() + 5s;
  std::map<std::string, int> fired;
  std::size_t early = 0;
  s.hire({{"f",
           [&](const run_context& ctx, const std::string& input) {
             const log_time deadline =
                 shared_deadline + std::chrono::milliseconds{std::stoi(input)};
             ctx.sleep(deadline - ctx.now());
             return ctx.step("ring", [&](flow::step_info&) {
               early += s.around.true_time() < deadline ? 1 : 0;
               return std::to_string(++fired[ctx.run_id()]);
             });
           }}},
         {.kept = 100, .lease = 10s});
  start_many(s, count, [](std::size_t index) { return std::to_string(index % 2 * index / 10); });
  s.wait_until([&] { return fired.size() > count / 10; }, "the first timers");
  REQUIRE(fired.size() < count);
  s.steward().end(ending::kill);
  s.wait_until([&] { return fired.size() == count; }, "every timer");
  s.wait(12s);
  CHECK(s.list("f", run_status::done).size() == count);
  CHECK(early == 0);
  CHECK(std::ranges::all_of(fired, [](const auto& each) { return each.second == 1; }));
}

TEST_CASE("a steward that wakes from a pause neither answers from its old state nor writes") {
  flow_story s;
  s.hire(echo_after_signal());
  s.start("f", "r", "5");
  s.until(run_status::waiting, "f", "r");
  node& old = s.steward();
  client& stranded = s.new_client(old, {.patience = 20s});
  old.pause(true);
  s.signal("f", "r", "go", "true");
  CHECK(s.result_of("f", "r") == "5");
  std::vector<result<flow::run_view>> answers;
  for (const auto action : {flow::run_action::describe, flow::run_action::cancel}) {
    flow::ask(stranded.ask(), flow::run_request{action, "f", "r"},
              [&](const result<flow::run_view>& seen) { answers.push_back(seen); });
  }
  s.wait(10ms);
  old.pause(false);
  s.wait_until([&] { return answers.size() == 2; }, "both answers");
  for (const auto& each : answers) {
    CHECK(each.value().status == run_status::done);
  }
}

TEST_CASE("records that are not the library's own change nothing") {
  flow_story s;
  s.hire(echo_after_signal());
  s.start("f", "r", "5");
  s.until(run_status::waiting, "f", "r");
  const flow::event stray = flow::events::done{77, "1"};
  std::vector<new_record> junk;
  for (const std::string tag : {"r/f/r", "r/f/other", "table", "e/f/done", "fence"}) {
    junk.push_back({flow::runs_book, {tag}, std::string(64, '\x7f')});
    junk.push_back({flow::runs_book, {tag}, flow::events_record({&stray, 1})});
  }
  REQUIRE(s.await<receipt>([&](session& log, auto done) { log.append({junk}, log.now(), done); }));
  s.signal("f", "r", "go", "true");
  CHECK(s.result_of("f", "r") == "5");
  CHECK(s.list("f", std::nullopt) == std::vector<std::string>{"r"});
}

TEST_CASE("finished runs are listed in pages and then collected, and the rest survive a new node") {
  constexpr std::size_t count = 3000;
  flow_story s;
  s.hire(echo_after_signal());
  s.start("f", "sleeper", "5");
  start_many(s, count, [](std::size_t) { return "null"; });
  s.wait(2s);
  auto listed = s.list("f", std::nullopt, 77);
  CHECK(listed.size() == count + 1);
  CHECK(std::set(listed.begin(), listed.end()).size() == count + 1);
  CHECK(s.describe("f", "7").status == run_status::done);

  REQUIRE(
      s.ask<flow::flow_settings>(flow::settings_request{flow::settings_action::retain, "f", 5s}));
  s.wait(1500ms);
  CHECK(s.list("f", run_status::done).size() == count);
  s.wait(5s);
  CHECK(s.list("f", std::nullopt) == std::vector<std::string>{"sleeper"});
  CHECK(s.ask<flow::run_view>(flow::run_request{{}, "f", "7"}).error().code == error_code::absent);

  node& replaced = s.steward();
  replaced.end(ending::kill);
  replaced.wipe();
  replaced.start();
  s.signal("f", "sleeper", "go", "true");
  CHECK(s.result_of("f", "sleeper") == "5");
  CHECK(s.start("f", "7", "6").is_new);
}

TEST_CASE("on full disks a new steward shows and collects runs, and the rest go on afterwards") {
  flow_story s;
  s.hire({{"f", [](const run_context& ctx, const std::string& input) {
             if (input != "null") {
               ctx.sleep(2s);
             }
             return input;
           }}});
  s.start("f", "old");
  s.result_of("f", "old");
  s.start("f", "sleeper", "5");
  s.until(run_status::waiting, "f", "sleeper");
  for (node* each : s.around.installed()) {
    each->storage.files.set_capacity(each->storage.files.used_bytes() + 192_KiB);
  }
  s.wait(1s);
  REQUIRE(code_of(static_cast<story&>(s).ask(s.n1, s.record("a"))) == error_code::no_space);
  node& replaced = s.steward();
  replaced.end(ending::kill);
  replaced.start();
  s.wait(3s);

  CHECK(s.describe("f", "old").status == run_status::done);
  const auto refused = s.await<flow::run_view>([](session& log, auto done) {
    flow::ask(log, flow::run_request{flow::run_action::start, "f", "new", "", "null"}, done);
  });
  REQUIRE(!refused);
  CHECK(refused.error().code == error_code::no_space);
  REQUIRE(s.ask<flow::flow_settings>(
      flow::settings_request{flow::settings_action::retain, "f", 1s, {}, "a key"}));
  s.wait(2s);
  CHECK(s.list("f", std::nullopt) == std::vector<std::string>{"sleeper"});

  REQUIRE(
      s.ask<flow::flow_settings>(flow::settings_request{flow::settings_action::retain, "f", 60s}));
  for (node* each : s.around.installed()) {
    each->storage.files.set_capacity(memory_file_system::unlimited);
  }
  CHECK(s.result_of("f", "sleeper") == "5");
}

}  // namespace
}  // namespace quipu::simulation
