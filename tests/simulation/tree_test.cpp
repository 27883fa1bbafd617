#include <doctest/doctest.h>

#include "cluster/tree_plan.hpp"
#include "messages/index.capnp.h"
#include "messages/order.capnp.h"
#include "tests/simulation/story.hpp"

namespace quipu::simulation {
namespace {

/// Algorithm 1 of FlexLog (HPDC 2023). Leaves L1 and L2 are under a root. L1 owns red, L2 owns
/// blue, and the root owns master, which is main here. n1 writes through L1, and n2 through L2.
class two_leaves : public story {
public:
  two_leaves()
      : story{{.colors = {"main", "red", "blue"},
               .order = color_order::TREE,
               .owners = {{"red", "leaf-n1"}, {"blue", "leaf-n2"}}},
              one_entry_per_batch()} {
    around.observers.emplace_back([this](const envelope& mail) { note(mail); });
  }

  /// Writers that have enrolled, in a term in which nothing has been written yet.
  std::vector<client*> writers(const std::string& color, const std::vector<node*>& at) {
    std::vector<client*> enrolled;
    for (node* each : at) {
      enrolled.push_back(&new_client(*each, {.color = color, .patience = patience}));
      await(submit(*enrolled.back(), record("enrolment")));
    }
    command(n1, "swap",
            {{"color", color}, {"to", color == "blue" ? "n2" : (color == "red" ? "n1" : "n3")}})
        .value();
    wait(50ms);
    requests_at_root.clear();
    return enrolled;
  }

  seqnum append_by(client& writer) {
    return std::get<receipt>(await(submit(writer, record("a"))).reply).seq;
  }

  static std::uint32_t counter_of(seqnum seq) { return static_cast<std::uint32_t>(raw(seq)); }

  /// How many numbers each asked for.
  std::vector<std::uint32_t> requests_at_root;

private:
  static tuning one_entry_per_batch() {
    tuning tuned = brisk_tuning();
    tuned.batch_bytes = 1;
    return tuned;
  }

  void note(const envelope& mail) {
    if (mail.body.is<wire::AskCuts>() && mail.to.kind == role_kind::sequencer &&
        mail.to.color == wire.color_named("main")) {
      requests_at_root.push_back(mail.body.as<wire::AskCuts>().getCount());
    }
  }
};

TEST_SUITE_BEGIN("any order");

TEST_CASE_FIXTURE(two_leaves,
                  "colors that leaves own count on their own, and the root hears nothing") {
  client& red = *writers("red", {&n1}).front();
  client& blue = *writers("blue", {&n2}).front();
  std::size_t passed_up = 0;
  around.intercept = [&](node&, envelope& mail) {
    passed_up += mail.body.is<wire::AskCuts>() &&
                         (mail.from.kind != role_kind::engine || mail.from.node != mail.to.node)
                     ? 1
                     : 0;
    return true;
  };
  append_by(red);
  append_by(blue);
  append_by(red);
  CHECK(counter_of(append_by(red)) == 3);
  CHECK(counter_of(append_by(blue)) == 2);
  CHECK(passed_up == 0);
  CHECK(requests_at_root.empty());
  finish();
}

TEST_CASE_FIXTURE(two_leaves,
                  "five appends reach the root as two messages, and get consecutive ranges") {
  const auto five = writers("main", {&n1, &n1, &n1, &n2, &n2});
  std::vector<envelope> held;
  around.intercept = [&](node&, envelope& mail) {
    const bool holds = mail.body.is<wire::Submission>() && mail.to.kind == role_kind::engine;
    return !holds || (held.push_back(mail), false);
  };
  std::vector<const operation*> appends;
  for (client* writer : five) {
    appends.push_back(&submit(*writer, record("a")));
    wait(5ms);
  }
  around.intercept = nullptr;
  for (node* each : {&n1, &n2}) {
    for (const envelope& mail : held) {
      if (mail.to.node == each->id) {
        each->arrive(mail);
      }
    }
    wait(5ms);
  }
  CHECK(requests_at_root.size() == 2);
  for (std::uint32_t index = 0; index < appends.size(); ++index) {
    CHECK(counter_of(std::get<receipt>(await(*appends[index]).reply).seq) == index + 1);
  }
  finish();
}

TEST_CASE_FIXTURE(two_leaves,
                  "when the root fails, its backup's first number is 1 of the next term") {
  client& writer = *writers("main", {&n1}).front();
  const seqnum before = append_by(writer);
  REQUIRE(&sequencer(0) == &n3);
  n3.end(ending::kill);
  wait_for_term_without(n3);
  CHECK(raw(append_by(writer)) == ((raw(before) >> 32U) + 1) * 4294967296 + 1);
  finish();
}

TEST_CASE("no sequencer of a tree is sent anything to store") {
  story s{{.nodes = {{true, false, false},
                     {true, false, false},
                     {false, true, true},
                     {false, true, true}},
           .order = color_order::TREE}};
  const auto changes = [&] { return s.n1.storage.changes() + s.n2.storage.changes(); };
  s.wait(2s);
  const std::uint64_t before = changes();
  for (int round = 0; round < 20; ++round) {
    s.append(s.n3);
  }
  CHECK(changes() == before);
  s.finish();
}

TEST_CASE("each node of a tree three deep can be crashed and swapped, and other colors go on") {
  story s{{.engines = 2,
           .colors = {"main", "odd"},
           .order = color_order::TREE,
           .deep_tree = true,
           .owners = {{"odd", "leaf-n1"}}}};
  const auto term_of_other = [&] {
    return s.wire.latest_placement(s.wire.color_named("odd")).term;
  };
  const term_id untouched = term_of_other();
  story::seqnums written;
  REQUIRE(s.placed().tree.size() >= 4);
  for (const placement::branch& each : std::vector{s.placed().tree}) {
    const term_id term = s.placed().term;
    const std::string path = each.name == "root" ? "main/sequencer/0" : "main/tree/" + each.name;
    s.command(s.n1, "crash", {{"path", path}}).value();
    s.wait_until([&] { return s.placed().term > term; }, "the next term");
    written.push_back(s.append(s.n2));

    const node_id host = host_of(s.placed(), each.name);
    s.command(s.n1, "swap", {{"color", "main"}, {"tree_node", each.name}}).value();
    CHECK(host_of(s.placed(), each.name) != host);
    written.push_back(s.append(s.n3));
  }
  CHECK(s.read(s.n1, "a") == written);
  CHECK(term_of_other() == untouched);
  s.finish();
}

TEST_CASE("a color changes its order while it is written, and keeps every record") {
  shape wanted{.order = color_order::TREE};
  story s{wanted};
  story::seqnums written{s.append(s.n1)};
  for (const color_order order : {color_order::METALOG, color_order::TREE}) {
    wanted.order = order;
    s.command(s.n1, "apply", {{"toml", wanted.toml()}}).value();
    while (s.placed().order() != order) {
      written.push_back(s.append(s.n2));
    }
    written.push_back(s.append(s.n3));
  }
  CHECK(s.read(s.n1, "a") == written);
  s.finish();
}

TEST_CASE("a tree's term keeps its end though all its records have been trimmed and reclaimed") {
  story s{{.order = color_order::TREE}};
  client& writer = s.new_client(s.n1, {.patience = trial::patience});
  for (std::uint32_t round = 0; round < 3 * shard_window; ++round) {
    s.await(s.submit(writer, s.record("b")));
  }
  s.write(s.n2, entry{book_deletion{"b"}});
  s.wait(3s);
  REQUIRE(s.reached.runs().at("a batch is dropped") == 1);
  for (node* each : s.around.installed()) {
    each->end(ending::power_cut);
  }
  s.around.intercept = [](node&, envelope& mail) { return !mail.body.is<wire::Opened>(); };
  const term_id term = s.placed().term;
  std::ranges::for_each(s.around.nodes, &node::start);
  s.wait(2s);
  CHECK(s.command(s.n1, "status").value().at("colors").at(0).at("term").to_number<std::uint32_t>() >
        raw(term));
  for (node* each : s.around.installed()) {
    each->end(ending::kill);
  }
  s.finish();
}

TEST_SUITE_END();

TEST_CASE("a counter near its end starts a new term, and no seqnum is reused") {
  tuning tuned = brisk_tuning();
  tuned.term_counter = 20;
  story s{{}, tuned};
  story::seqnums written;
  for (int round = 0; round < 60; ++round) {
    written.push_back(s.append(s.around.nodes[round % 3]));
    s.wait(20ms);
  }
  CHECK(std::ranges::adjacent_find(written, std::greater_equal{}) == written.end());
  CHECK(raw(term_of(written.back())) >= raw(term_of(written.front())) + 2);
  CHECK(s.reached.runs().at("a term runs out of seqnums") == 1);
  CHECK(s.read(s.n1, "a") == written);
  s.finish();
}

}  // namespace
}  // namespace quipu::simulation
