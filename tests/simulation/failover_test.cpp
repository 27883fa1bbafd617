#include <doctest/doctest.h>

#include "messages/client.capnp.h"
#include "tests/simulation/story.hpp"

namespace quipu::simulation {
namespace {

using seqnums = story::seqnums;

TEST_CASE("a record keeps its seqnum when a follower restarts and the leader is killed") {
  for (const duration between : {0ms, 1ms, 5ms, 500ms}) {
    story s;
    node& leader = s.sequencer(0);
    node& follower = s.sequencer(1);
    const seqnum acknowledged = s.append(leader);
    follower.end(ending::kill);
    follower.start();
    s.wait(between);
    leader.end(ending::kill);
    s.wait(1s);
    s.finish();
    CHECK(s.read(follower, "a") == seqnums{acknowledged});
  }
}

TEST_CASE("all nodes read the same after pauses and a power cut that hand the majority around") {
  story s;
  s.n3.pause(true);
  const seqnum first = s.append(s.n1);
  s.n2.end(ending::power_cut);
  s.n1.pause(true);
  s.n2.start();
  s.n3.pause(false);
  const operation& second = s.begin(s.n3, s.record("a"));
  s.wait(2s);
  s.n1.pause(false);

  s.finish();
  for (node* each : s.around.installed()) {
    CHECK(s.read(*each, "a") == seqnums{first, std::get<receipt>(second.reply).seq});
  }
}

TEST_CASE("a primary that wakes with a read waiting does not answer from its old term") {
  story s;
  node& old_primary = s.sequencer(0);
  node& successor = s.sequencer(1);
  client& reader = s.new_client(old_primary, {.patience = 10s});
  s.await(s.submit(reader, query{"a"}));
  old_primary.pause(true);
  const seqnum newer = s.append(successor);

  const operation& waiting = s.submit(reader, query{"a"});
  s.wait(10ms);
  old_primary.pause(false);
  CHECK(seqnums_in(s.await(waiting)) == seqnums{newer});
  s.finish();
}

TEST_CASE("an append that is retried after a failed write applies once") {
  story s;
  client& writer = s.new_client(s.n1);
  s.await(s.submit(writer, s.record("b")));
  for (node* each : s.around.installed()) {
    each->storage.files.fail_syncs(true);
  }
  const operation& retried = s.submit(writer, s.record("a"));
  s.wait(1s);
  CHECK(!retried.answered());

  for (node* each : s.around.installed()) {
    each->storage.files.fail_syncs(false);
  }
  s.finish();
  CHECK(s.read(s.n2, "a") == seqnums{std::get<receipt>(retried.reply).seq});
}

TEST_CASE("an append that is retried after a lost reply and a failover applies once") {
  story s;
  node& leader = s.sequencer(0);
  node& survivor = s.sequencer(1);
  client& writer = s.new_client(leader, {.roams = true});
  s.await(s.submit(writer, s.record("b")));
  bool lost = false;
  s.around.intercept = [&](node&, envelope& mail) {
    return !mail.body.is<wire::Outcomes>() || std::exchange(lost, true);
  };
  const operation& retried = s.submit(writer, s.record("a"));
  s.wait_until([&] { return lost; }, "the reply");
  const seqnums committed = s.read(survivor, "a");
  REQUIRE(committed.size() == 1);

  leader.end(ending::kill);
  CHECK(std::get<receipt>(s.await(retried).reply).seq == committed.front());
  CHECK(s.read(survivor, "a") == committed);
  s.finish();
}

TEST_CASE("a node that was down beyond the lifetime of keys converges to the same contents") {
  story s;
  entry keyed = s.record("a");
  keyed.idempotency_key = "once-a-day";
  const seqnum first = s.write(s.n3, keyed);
  s.n3.end(ending::kill);
  CHECK(s.write(s.n1, keyed) == first);

  s.around.time_at_zero += limits::key_lifetime + 1h;
  s.wait(200ms);
  const seqnum second = s.write(s.n2, keyed);
  CHECK(s.write(s.n1, keyed) == second);

  s.finish();
  CHECK(s.write(s.n3, keyed) == second);
  CHECK(s.read(s.n3, "a") == seqnums{first, second});
}

TEST_CASE("one clock that jumps to 2100 and back ends no wait early and expires nothing") {
  story s;
  node& leader = s.sequencer(0);
  s.write(leader, {retention{"a", 1h}});
  const seqnum young = s.append(leader);
  const operation& waiting = s.begin(leader, query{.book = "b", .wait = 5s});

  leader.clock_error = std::chrono::years{70};
  s.wait(1s);
  const log_time during = std::get<receipt>(s.ask(leader, s.record("c")).reply).time;
  CHECK(during <= s.around.true_time());
  leader.clock_error = {};
  s.wait(1s);
  CHECK(std::get<receipt>(s.ask(leader, s.record("c")).reply).time > during + 900ms);
  CHECK(!waiting.answered());
  CHECK(s.read(leader, "a") == seqnums{young});
  s.finish();
}

}  // namespace
}  // namespace quipu::simulation
