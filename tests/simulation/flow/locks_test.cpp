#include <doctest/doctest.h>

#include "tests/simulation/flow/flow_rig.hpp"

namespace quipu::simulation {
namespace {

using flow::run_action;
using flow::run_context;
using flow::run_status;

TEST_CASE(
    "a lock passes on when its holder returns, fails or is cancelled, and a wait can time out") {
  flow_story s;
  s.hire({{"holder",
           [](const run_context& ctx, const std::string&) {
             ctx.lock("door");
             return ctx.signal("go") == "true" ? "1" : throw flow::terminal{"no"};
           }},
          {"hasty", [](const run_context& ctx, const std::string&) {
             return ctx.lock("door", 100ms) ? "true" : "false";
           }}});
  for (const char* id : {"a", "b", "c", "d"}) {
    s.start("holder", id);
    s.until(run_status::waiting, "holder", id);
  }
  s.start("hasty", "early");
  CHECK(s.result_of("hasty", "early") == "false");
  CHECK(s.describe("holder", "b").steps.size() == 1);
  s.act(run_action::cancel, "holder", "c");
  s.signal("holder", "a", "go", "true");
  s.signal("holder", "b", "go", "false");
  s.until(run_status::failed, "holder", "b");
  s.wait(100ms);
  CHECK(s.describe("holder", "d").steps.size() == 2);
  s.act(run_action::cancel, "holder", "d");
  s.start("hasty", "late");
  CHECK(s.result_of("hasty", "late") == "true");
}

TEST_CASE("a transaction releases a key that it only read, on commit, abort and cancellation") {
  flow_story s;
  s.hire({{"reader",
           [](const run_context& ctx, const std::string& how) {
             try {
               ctx.transaction([&](const run_context& tx) -> std::string {
                 tx.get("s", "k");
                 return how == R"("abort")"    ? throw flow::terminal{"no"}
                        : how == R"("cancel")" ? tx.signal("never")
                                               : "0";
               });
             } catch (const flow::terminal&) {
               ctx.undo("stuck", [](flow::step_info&) { throw std::runtime_error{"for ever"}; });
             }
             return ctx.signal("never");
           }},
          {"writer", [](const run_context& ctx, const std::string& value) {
             return ctx.transaction([&](const run_context& tx) {
               tx.put("s", "k", value);
               return tx.get("s", "k");
             });
           }}});
  for (const std::string how : {R"("commit")", R"("abort")", R"("cancel")"}) {
    s.start("reader", how, how);
    s.wait(200ms);
    s.start("writer", how, how);
    if (how == R"("cancel")") {
      s.wait(1s);
      CHECK(s.object("s", "k") == R"("abort")");
      s.act(run_action::cancel, "reader", how);
    }
    CHECK(s.result_of("writer", how) == how);
    CHECK(s.object("s", "k") == how);
    CHECK(!is_final(s.describe("reader", how).status));
  }
}

TEST_CASE("a child's writes stay unseen until the commit, and a child that fails aborts it") {
  flow_story s;
  s.hire({{"parent",
           [](const run_context& ctx, const std::string& input) {
             return ctx.transaction([&](const run_context& tx) {
               try {
                 tx.call("child", input);
               } catch (const flow::terminal&) {
                 tx.put("s", "ignored", "1");
               }
               tx.signal("go");
               return tx.get("s", "k");
             });
           }},
          {"child", [](const run_context& ctx, const std::string& input) {
             ctx.put("s", "k", input);
             return input == "1" ? "0" : throw flow::terminal{"no"};
           }}});
  s.start("parent", "good", "1");
  s.wait(500ms);
  CHECK(s.object("s", "k").empty());
  s.signal("parent", "good", "go", "1");
  CHECK(s.result_of("parent", "good") == "1");
  s.start("parent", "bad", "2");
  s.signal("parent", "bad", "go", "1");
  CHECK(s.until(run_status::failed, "parent", "bad").error.code == "aborted");
  CHECK(s.object("s", "k") == "1");
  CHECK(s.object("s", "ignored").empty());
}

TEST_CASE("a transaction is repeated if a plain write changes what it read") {
  flow_story s;
  s.hire({{"copy",
           [](const run_context& ctx, const std::string&) {
             return ctx.transaction([](const run_context& tx) {
               std::string value = tx.get("s", "from");
               tx.sleep(500ms);
               tx.put("s", "to", value);
               return value;
             });
           }},
          {"plain", [](const run_context& ctx, const std::string&) {
             ctx.put("s", "from", "9007199254740993");
             return "0";
           }}});
  s.start("copy", "r");
  s.wait(200ms);
  s.start("plain", "r");
  CHECK(s.result_of("copy", "r") == "9007199254740993");
  CHECK(s.object("s", "to") == "9007199254740993");
}

TEST_CASE("transactions that take two keys in opposite orders both commit") {
  flow_story s;
  s.hire({{"f", [](const run_context& ctx, const std::string& order) {
             return ctx.transaction([&](const run_context& tx) {
               tx.put("s", order.substr(1, 1), order);
               tx.sleep(100ms);
               tx.put("s", order.substr(2, 1), order);
               return order;
             });
           }}});
  s.start("f", "one", R"("xy")");
  s.start("f", "other", R"("yx")");
  CHECK(s.until(run_status::done, "f", "one").steps.size() == 5);
  CHECK(s.until(run_status::done, "f", "other").steps.size() > 5);
  CHECK(s.object("s", "x") == R"("yx")");
  CHECK(s.object("s", "y") == R"("yx")");
}

}  // namespace
}  // namespace quipu::simulation
