#include <doctest/doctest.h>

#include "messages/client.capnp.h"
#include "messages/order.capnp.h"
#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/story.hpp"

// Each of these is the shortest telling of a bug.

namespace quipu::simulation {
namespace {

void apply(story& s, const shape& wanted) {
  s.install(wanted);
  s.command(s.n1, "apply", {{"toml", wanted.toml()}}).value();
}

TEST_CASE("an engine that can fetch its next cut but not the batch in it copies an index") {
  story s{{.order = color_order::METALOG}};
  client& writer = s.new_client(s.n1);
  s.await(s.submit(writer, s.record("a")));
  s.wait(500ms);
  s.n3.end(ending::kill);
  s.wait_for_term_without(s.n3);
  // The term's only batch holds no record, so it is dropped; the last cut is always kept.
  s.await(s.submit(writer, entry{book_deletion{"b"}}));
  s.wait(2s);

  s.finish();
  CHECK(s.reached.runs().at("an index is copied") == 1);
}

TEST_CASE(
    "a cut whose entries were withdrawn moves the position, so an index can be seen to lack it") {
  story s{{.order = color_order::TREE}};
  client& writer = s.new_client(s.n1);
  s.await(s.submit(writer, s.record("a")));
  const auto position = [&] {
    return s.n2.actors().at({s.n2.id, role_kind::engine, color_id{1}})->inspect().at("position");
  };
  s.wait(50ms);
  const auto before = position();
  std::optional<envelope> grant;
  s.around.intercept = [&](node&, envelope& mail) {
    const bool holds = mail.body.is<wire::Cuts>() && mail.to.kind == role_kind::engine;
    grant = holds ? mail : grant;
    return !holds &&
           (!grant || mail.from.kind != role_kind::connection || mail.body.is<wire::Hangup>());
  };
  s.submit(writer, s.record("a"));
  s.wait_until([&] { return grant.has_value(); }, "the cut");
  writer.drop_connection("it has changed its mind");
  s.wait(10ms);
  s.n1.arrive(*grant);
  s.wait(50ms);
  CHECK(position() != before);
  s.finish();
}

TEST_CASE("a node that holds one of two copies can give up its other roles") {
  shape cluster{.nodes = {node_roles{}, {.storage = false}, node_roles{}}, .sequencers = 2};
  story s{cluster};
  s.append(s.n1);

  cluster.nodes[2] = {.sequencer = false, .engine = false};
  apply(s, cluster);
  s.finish();
}

TEST_CASE("an engine whose role is taken and given back within a term keeps its place in it") {
  const shape cluster{.copies = 2};
  story s{cluster};
  const seqnum first = s.append(s.n3);

  shape without = cluster;
  without.nodes[2].engine = false;
  apply(s, without);
  s.wait(20ms);
  apply(s, cluster);
  s.wait(20ms);
  const seqnum second = s.append(s.n3);
  CHECK(s.read(s.n3, "a") == story::seqnums{first, second});
  s.finish();
}

TEST_CASE("a read that runs out of time is not told that the disks are full") {
  story s;
  for (node* each : s.around.installed()) {
    each->storage.files.set_capacity(each->storage.files.used_bytes() + 128_KiB);
  }
  s.wait(1s);
  REQUIRE(code_of(s.ask(s.n1, s.record("a"))) == error_code::no_space);

  s.around.intercept = [](node&, envelope& mail) { return !mail.body.is<wire::Tail>(); };
  CHECK(code_of(s.ask(s.n1, query{"a"}, 200ms)) == error_code::unavailable);
}

TEST_CASE("auxiliary data does not wait for backups that cannot be reached") {
  story s;
  const seqnum seq = s.append(s.n1);
  s.n2.end(ending::kill);
  s.n3.end(ending::kill);
  s.wait(10ms);

  CHECK(s.ask(s.n1, aux_request{"a", seq, "a view", stale{}}, 200ms).failure() == nullptr);
  s.finish();
}

TEST_CASE("a cluster of two voters survives the loss of either disk") {
  for (const std::size_t lost : {0, 1}) {
    story s{{.nodes = std::vector<node_roles>(2)}};
    const seqnum written = s.append(s.n1);
    node& wiped = s.around.nodes[lost];
    wiped.end(ending::power_cut);
    wiped.wipe();

    s.finish();
    CHECK(s.read(wiped, "a") == story::seqnums{written});
  }
}

TEST_CASE("a node is not safe to stop if the majority would rest on nodes that are drained") {
  story s{{.nodes = std::vector<node_roles>(5)}};
  s.append(s.n1);
  const auto becomes_safe = [&](const char* name) {
    s.command(s.n1, "drain", {{"node", name}}).value();
    s.wait(5s);
    return s.command(s.n1, "drain", {{"node", name}}).value().at("safe_to_stop").as_bool();
  };

  CHECK(becomes_safe("n5"));
  CHECK(becomes_safe("n4"));
  CHECK_FALSE(becomes_safe("n3"));
}

TEST_CASE("an engine on a stalled disk does not keep old terms from being forgotten") {
  story s;
  s.append(s.n1);
  s.n3.set_stall(stall::writes);
  for (int round = 0; round < 3; ++round) {
    s.append(s.n1);
    s.wait(20s);
    s.command(s.n1, "swap", {{"color", "main"}}).value();
  }

  CHECK(s.reached.runs().at("a term is forgotten") == 1);
}

TEST_CASE("an idle cluster's log time follows a step of its clocks within a pulse or so") {
  story s;
  for (int step = 0; step < 5; ++step) {
    s.wait(3100ms);
    s.around.time_at_zero += 25h;
    s.wait(120ms);
    const log_time stamped = std::get<receipt>(s.ask(s.n1, s.record("a")).reply).time;
    CHECK(stamped > s.around.true_time() - 1s);
  }
}

}  // namespace
}  // namespace quipu::simulation
