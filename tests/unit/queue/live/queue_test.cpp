#include "clients/cpp/queue/queue.hpp"

#include "clients/cpp/context.hpp"
#include "tests/unit/client/live/live_cluster.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

bool covers(const ticket& position, const ticket& other) {
  ticket joined = position;
  return joined.join(other) && joined == position;
}

TEST_CASE("a context that claims takes in the producer's position") {
  client one = live_cluster::shared().through(0);
  const client other = live_cluster::shared().through(2);
  context producer{one};
  const receipt written = must(producer.append("orders", "7"));
  must(queue{producer, "shipments"}.push({"ship 7"}));

  context consumer{other};
  const auto claimed = must(queue{consumer, "shipments"}.claim());
  CHECK(covers(claimed.messages.at(0).ticket, written.ticket));
  CHECK(covers(consumer.position(), claimed.messages.at(0).ticket));
  CHECK(must(consumer.read_at("orders", written.seq)).data == "7");
}

TEST_CASE("a client extends, rejects and acknowledges") {
  const client cluster = live_cluster::shared().through(1);
  const queue jobs{cluster, "jobs"};
  must(jobs.push_all({{{"a"}, {"b"}}}));
  const auto held = must(jobs.claim({.max = 2})).messages;
  CHECK(must(jobs.extend({held.at(0).receipt}, 1h)).accepted[0]);
  CHECK(must(jobs.reject({held.at(1).receipt}, "busy", 1h)).accepted[0]);
  CHECK(must(jobs.ack({held[0].receipt, held[1].receipt})).accepted == std::vector{true, false});
  CHECK(must(jobs.describe()).delayed == 1);
  CHECK(failure_of(queue{cluster, "no name"}.claim()) == "invalid");
}

}  // namespace
}  // namespace quipu
