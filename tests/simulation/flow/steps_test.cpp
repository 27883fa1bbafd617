#include <doctest/doctest.h>

#include "messages/queue/operations.hpp"
#include "tests/simulation/flow/flow_rig.hpp"

namespace quipu::simulation {
namespace {

using flow::run_action;
using flow::run_context;
using flow::run_status;
using flow::step_info;
using texts = std::vector<std::string>;

flow::step_body noting(texts& done, std::string what) {
  return [&done, what = std::move(what)](step_info& /*step*/) {
    return '"' + done.emplace_back(what) + '"';
  };
}

TEST_CASE("a step is tried again after growing pauses, with one key and one seqnum") {
  flow_story s;
  std::vector<std::tuple<std::string, seqnum, instant>> tries;
  s.hire({{"f", [&](const run_context& ctx, const std::string&) {
             ctx.step("first", [](step_info&) { return "0"; });
             return ctx.step("flaky", [&](step_info& step) {
               tries.emplace_back(step.key, step.seq, s.around.events.now());
               return step.try_number < 4 ? throw std::runtime_error{"not yet"} : "7";
             });
           }}});
  s.start("f", "r");
  const auto ended = s.until(run_status::done, "f", "r");
  CHECK(ended.result == "7");
  CHECK(ended.steps.at(1).error.message == "not yet");
  CHECK(ended.steps.at(0).seq < ended.steps.at(1).seq);
  REQUIRE(tries.size() == 4);
  for (std::size_t index = 1; index < tries.size(); ++index) {
    CHECK(std::get<0>(tries[index]) == std::get<0>(tries[0]));
    CHECK(std::get<1>(tries[index]) == ended.steps.at(1).seq);
    CHECK(std::get<2>(tries[index]) - std::get<2>(tries[index - 1]) >= 50ms * (1U << index));
  }
}

TEST_CASE("a failed run is undone in reverse, also past a compensation that fails") {
  flow_story s;
  texts done;
  s.hire({{"f", [&](const run_context& ctx, const std::string&) -> std::string {
             ctx.undo("a", noting(done, "undo a"));
             ctx.undo("b", [](step_info&) { throw flow::terminal{"cannot"}; });
             ctx.undo("c", noting(done, "undo c"));
             ctx.start_sleep(1h);
             ctx.step("doomed", [](step_info&) -> std::string { throw std::runtime_error{"no"}; },
                      {.attempts = 2});
             return "0";
           }}});
  s.start("f", "r");
  const auto ended = s.until(run_status::failed, "f", "r");
  CHECK(ended.error.code == "exhausted");
  CHECK(ended.steps.at(0).error.code == "cancelled");
  CHECK(ended.steps.at(1).tries == 2);
  CHECK(done == texts{"undo c", "undo a"});
}

TEST_CASE("a compensation does not begin while a parallel step is running") {
  flow_story s;
  instant step_began;
  instant undo_began;
  const flow::workflow hasty = [&](const run_context& ctx, const std::string&) -> std::string {
    ctx.undo("slow", [&](step_info&) { undo_began = s.around.events.now(); });
    ctx.start_step("slow", [&](step_info&) {
      step_began = s.around.events.now();
      return "1";
    });
    ctx.sleep(10ms);
    throw flow::terminal{"no"};
  };
  s.hire({{"f", hasty}}).body_time = 4s;
  s.start("f", "r");
  const auto ended = s.until(run_status::failed, "f", "r");
  CHECK(ended.attempts == 1);
  CHECK(ended.steps.at(0).status == run_status::done);
  CHECK(undo_began - step_began >= 2s);
}

TEST_CASE("a function merges and deletes objects, and acknowledges a message once") {
  flow_story s;
  s.hire({{"produce",
           [](const run_context& ctx, const std::string&) {
             ctx.push("jobs", "5");
             ctx.put("s", "gone", "1");
             ctx.erase("s", "gone");
             ctx.put("s", "k", R"({"a":1})");
             return ctx.merge("s", "k", R"({"b":2})");
           }},
          {"consume", [](const run_context& ctx, const std::string& receipt) {
             return ctx.transaction([&](const run_context& tx) {
               tx.ack("jobs", receipt.substr(1, receipt.size() - 2));
               return tx.patch("s", "k", R"([{"op":"increment","path":"/a","value":1}])");
             });
           }}});
  s.start("produce", "r");
  CHECK(s.result_of("produce", "r") == R"({"a":1,"b":2})");
  CHECK(s.object("s", "gone").empty());
  const auto claimed = s.await<queues::message_list>(
      [](session& log, auto done) { queues::claim(log, "jobs", {.wait = 5s}, done); });
  CHECK(claimed.value().messages.at(0).data == "5");
  const std::string receipt = '"' + claimed->messages.at(0).receipt.text() + '"';
  s.start("consume", "first", receipt);
  s.result_of("consume", "first");
  s.start("consume", "second", receipt);
  CHECK(s.until(run_status::failed, "consume", "second").error.code == "refused");
  CHECK(s.object("s", "k") == R"({"a":2,"b":2})");
}

TEST_CASE("a replay sees the same time, randomness, signals and winner of a race") {
  flow_story s;
  texts seen;
  s.hire({{"f",
           [&](const run_context& ctx, const std::string&) {
             const std::array racing{ctx.start_sleep(50ms),
                                     ctx.start_step("quick", [](step_info&) { return "1"; })};
             racing[0].get();
             const std::string facts =
                 fmt::format("[{},{},{},{}]", ctx.first_of(racing), raw(ctx.now()), ctx.random(),
                             ctx.signal("early"));
             seen.push_back(facts);
             return "[" + ctx.signal("early") + "," + ctx.signal("never", 1s) + "," + facts + "]";
           }}},
         {.kept = 0, .lease = flow_rig::lease});
  s.start("f", "r");
  s.signal("f", "r", "early", "1");
  s.signal("f", "r", "early", "2");
  const std::string result = s.result_of("f", "r");
  REQUIRE(seen.size() > 1);
  CHECK(seen == texts(seen.size(), seen.front()));
  CHECK(seen.front().starts_with("[1,"));
  CHECK(result == "[2,null," + seen.front() + "]");
}

TEST_CASE("catching everything cannot swallow a suspension") {
  flow_story s;
  texts done;
  s.hire({{"f",
           [&](const run_context& ctx, const std::string&) {
             for (bool has_slept = false; !has_slept;) {
               try {
                 ctx.sleep(1s);
                 has_slept = true;
               } catch (...) {
                 done.emplace_back("caught");
               }
             }
             try {
               throw std::runtime_error{"held"};
             } catch (const std::runtime_error& held) {
               ctx.step("in a catch block", noting(done, "stepped"));
               return '"' + std::string{held.what()} + '"';
             }
           }}},
         {.kept = 0, .lease = flow_rig::lease});
  const instant began = s.around.events.now();
  s.start("f", "r");
  CHECK(s.result_of("f", "r") == R"("held")");
  CHECK(s.around.events.now() - began >= 1s);
  CHECK(std::ranges::count(done, "caught") > 0);
  CHECK(std::ranges::count(done, "stepped") == 1);
  CHECK(s.describe("f", "r").steps.size() == 2);
}

TEST_CASE("a function that crashes is executed again, and shows its error meanwhile") {
  flow_story s;
  bool is_mended = false;
  texts done;
  s.hire({{"f", [&](const run_context& ctx, const std::string&) {
             ctx.step("once", noting(done, "once"));
             return is_mended ? "1" : throw std::logic_error{"a bug"};
           }}});
  s.start("f", "r");
  s.wait(1s);
  CHECK(s.describe("f", "r").error.message == "a bug");
  is_mended = true;
  CHECK(s.until(run_status::done, "f", "r").error.empty());
  CHECK(done == texts{"once"});
}

TEST_CASE("cancelling a parent undoes it and its awaited child, and spares the one that it sent") {
  flow_story s;
  texts done;
  s.hire({{"parent",
           [&](const run_context& ctx, const std::string&) {
             ctx.undo("parent", noting(done, "parent"));
             ctx.send("child", R"("sent")");
             return ctx.call("child", R"("called")");
           }},
          {"child", [&](const run_context& ctx, const std::string& input) {
             ctx.undo("child", noting(done, input));
             return ctx.signal("go");
           }}});
  s.start("parent", "r");
  s.wait(200ms);
  const auto steps = s.act(run_action::cancel, "parent", "r").steps;
  s.until(run_status::cancelled, "parent", "r");
  CHECK(s.until(run_status::cancelled, "child", steps.at(1).child).parent_id == "r");
  CHECK(std::ranges::is_permutation(done, texts{"parent", R"("called")"}));
  s.signal("child", steps.at(0).child, "go", "5");
  CHECK(s.result_of("child", steps.at(0).child) == "5");
}

TEST_CASE("of a worker paused past its lease and two replacements, only one commits results") {
  flow_story s;
  const auto named = [](int number) -> std::vector<flow::flow_definition> {
    return {{"f", [number](const run_context& ctx, const std::string&) {
               const auto own = [number](step_info&) { return std::to_string(number); };
               const std::string first = ctx.step("first", own);
               ctx.put("results", "first", first);
               return first + ctx.step("second", own);
             }}};
  };
  flow_worker& slow = s.hire(named(1));
  slow.body_time = 200ms;
  s.start("f", "r");
  s.wait(50ms);
  slow.pause(true);
  s.hire(named(2)).body_time = 400ms;
  s.hire(named(3)).body_time = 400ms;
  while (s.describe("f", "r").attempts < 2 ||
         s.workers[1].events_received + s.workers[2].events_received == 0) {
    s.wait(20ms);
  }
  slow.pause(false);
  const std::string result = s.result_of("f", "r");
  CHECK((result == "22" || result == "33"));
  CHECK(s.object("results", "first") == result.substr(1));
}

flow::workflow two_steps(texts& done, const std::string& first, const std::string& second) {
  return [&done, first, second](const run_context& ctx, const std::string&) {
    ctx.step(first, noting(done, first));
    ctx.step(second, noting(done, second));
    return ctx.signal("go");
  };
}

TEST_CASE("code with two steps swapped halts a run and names them, and a rollback lets it go on") {
  flow_story s;
  texts done;
  flow_worker& original = s.hire({{"f", two_steps(done, "hotel", "flight")}});
  s.start("f", "r");
  s.until(run_status::waiting, "f", "r");
  original.pause(true);
  flow_worker& swapped = s.hire({{"f", two_steps(done, "flight", "hotel")}});
  s.signal("f", "r", "go", "1");
  const std::string message = s.until(run_status::halted, "f", "r").error.message;
  CHECK(message.starts_with(
      "at position 0 the history has step 'hotel', and the code does step 'flight'"));
  CHECK(s.list("f", run_status::halted) == texts{"r"});
  swapped.pause(true);
  s.hire({{"f", two_steps(done, "hotel", "flight")}});
  CHECK(s.result_of("f", "r") == "1");
  CHECK(done == texts{"hotel", "flight"});
}

TEST_CASE("a run stays on the version that began it, while new runs go to the new one") {
  flow_story s;
  texts done;
  flow_worker& old = s.hire({{"f", two_steps(done, "a", "b"), "v1"}});
  s.start("f", "old");
  s.until(run_status::waiting, "f", "old");
  old.pause(true);
  s.hire({{"f", two_steps(done, "b", "a"), "v2"}});
  s.signal("f", "old", "go", "1");
  s.wait(3s);
  CHECK(s.describe("f", "old").status == run_status::pending);
  s.hire({{"f", two_steps(done, "a", "b"), "v1", true}});
  s.start("f", "new");
  CHECK(s.until(run_status::waiting, "f", "new").version == "v2");
  CHECK(s.until(run_status::done, "f", "old").version == "v1");
}

TEST_CASE("a run that suspends at every step is sent each event about once, among three workers") {
  constexpr std::size_t steps = 300;
  flow_story s;
  std::size_t executions = 0;
  const flow::workflow long_run = [&](const run_context& ctx, const std::string&) {
    ++executions;
    for (std::size_t index = 0; index < steps; ++index) {
      ctx.step("step", [](step_info&) { return "1"; });
      ctx.sleep(5ms);
    }
    return "0";
  };
  for (int count = 0; count < 3; ++count) {
    s.hire({{"f", long_run}});
  }
  s.start("f", "r");
  CHECK(s.until(run_status::done, "f", "r").attempts > steps / 2);
  CHECK(executions == 1);
  CHECK(s.workers[0].events_received + s.workers[1].events_received + s.workers[2].events_received <
        7 * steps);
}

TEST_CASE("a history larger than any message reaches a new worker whole") {
  flow_story s;
  const auto large = [](char letter) { return '"' + std::string(900_KiB, letter) + '"'; };
  const flow::workflow hoarder = [&](const run_context& ctx, const std::string&) {
    bool is_whole = true;
    for (char letter = 'a'; letter < 'k'; ++letter) {
      is_whole &= ctx.step("large", [&](step_info&) { return large(letter); }) == large(letter);
    }
    ctx.signal("go");
    return is_whole ? "true" : "false";
  };
  flow_worker& first = s.hire({{"f", hoarder}});
  s.start("f", "r");
  s.until(run_status::waiting, "f", "r");
  first.pause(true);
  s.hire({{"f", hoarder}});
  s.signal("f", "r", "go", "1");
  CHECK(s.result_of("f", "r") == "true");
}

}  // namespace
}  // namespace quipu::simulation
