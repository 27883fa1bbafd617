#include <thread>

#include "clients/cpp/context.hpp"
#include "clients/cpp/store/transactions.hpp"
#include "tests/unit/client/live/live_cluster.hpp"

namespace quipu {

TEST_CASE(
    "a context writes and reads objects through one node, and a client sees them through another") {
  const client cluster = live_cluster::shared().through(0);
  const store users{context{cluster}, "users"};
  const auto first =
      must(users.put("ada", R"({"n":1})", {stores::condition::version_is(no_seqnum)}));
  CHECK(must(users.patch("ada", increment_patch("/n", 2))).value == R"({"n":3})");
  CHECK(must(users.merge("bob", R"({"n":0})", {.create = true})).value == R"({"n":0})");
  CHECK(failure_of(users.put("ada", "1", {stores::condition::version_is(first.version)})) ==
        "condition_failed");
  CHECK(must(users.get("ada", {{first.version}})).value == R"({"n":1})");
  must(users.remove("bob"));

  const client other = live_cluster::shared().through(1);
  const store same{other, "users"};
  CHECK(failure_of(same.get("bob")) == "absent");
  CHECK(must(same.list()).objects.size() == 1);
  CHECK(must(same.versions({.key = "ada"})).versions.size() == 2);
  CHECK(failure_of(store{other, "no good"}.get("ada")) == "invalid");
}

TEST_CASE("transactions that conflict are run again until each has counted once") {
  const client cluster = live_cluster::shared().through(0);
  const store counters{cluster, "counters"};
  const auto add_one = [&](transaction& work) {
    return work.get(counters, "n").and_then([&](const auto& found) {
      return work.put(counters, "n", std::to_string(found ? std::stoi(found->value) + 1 : 1));
    });
  };
  std::vector<std::jthread> writers;
  while (writers.size() < 4) {
    writers.emplace_back([&] {
      for (int round = 0; round < 5; ++round) {
        CHECK(transactor{cluster}.run(add_one));
      }
    });
  }
  writers.clear();
  CHECK(must(counters.get("n")).value == "20");
}

TEST_CASE("a transaction commits its objects and records together, or none of them") {
  client cluster = live_cluster::shared().through(2);
  const store orders{cluster, "orders"};
  const auto order = [&](const std::string& json) {
    return transactor{cluster}.run([&](transaction& work) {
      std::ignore = work.put(orders, "1", json);
      return work.append("audit", json).and_then([&] { return work.push("shipping", {json}); });
    });
  };
  CHECK(failure_of(order("not json")) == "invalid");
  CHECK(must(cluster.read({"audit"})).records.empty());
  must(order("7"));
  CHECK(must(cluster.check_tail("audit")).data == must(orders.get("1")).value);
  CHECK(failure_of(transactor{cluster}.run([&](transaction& work) {
          return work.append("audit", "").and_then([&] { return work.append("audit@blue", ""); });
        })) == "invalid");
}

}  // namespace quipu
