#include <doctest/doctest.h>
#include <fmt/format.h>
#include <kj/debug.h>
#include <unistd.h>

#include "messages/client.capnp.h"
#include "tests/unit/host/toy_node.hpp"

namespace quipu::toys {
namespace {

constexpr address supervisor{node_a, role_kind::supervisor};
constexpr address engine{node_a, role_kind::engine};
constexpr address journal{node_a, role_kind::journal};

/// Runs the rest of the test once with a role on the I/O thread, and once with one that blocks.
address either_kind() {
  address chosen;
  SUBCASE("on the I/O thread") {
    chosen = engine;
  }
  SUBCASE("on its own thread") {
    chosen = journal;
  }
  return chosen;
}

/// A node whose supervisor starts one role, sends it notes 1 to `notes`, and goes on with `then`.
toy_setup hosting(const address& where, const script& steps, std::uint64_t notes = 0,
                  script then = {}) {
  then.start = [=, rest = then.start](outbox& out) {
    start_role(where, steps, out);
    for (std::uint64_t number = 1; number <= notes; ++number) {
      out.send(where, note(number));
    }
    if (rest) {
      rest(out);
    }
  };
  return {.supervisor = then};
}

void log_notes(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Inspected>()) {
    out.info(fmt::format("{} got note {} for {}", name_of(out.self.kind), number_of(mail.body),
                         name_of(mail.to.kind)));
  }
}

TEST_CASE(
    "a role starts, takes its mail in order, and idles at least every 64th step and at the end") {
  std::uint64_t last = 0;
  std::size_t steps = 0;
  std::size_t idles = 0;
  const script counter{
      .start = [&](outbox&) { ensure(last == 0 && ++steps == 1, "start is first"); },
      .receive =
          [&](const envelope& mail, outbox&) {
            ensure(number_of(mail.body) == ++last && ++steps < 64,
                   "mail is in order, between idles");
          },
      .idle =
          [&](outbox& out) {
            steps = 0;
            out.info(fmt::format("idle {} after note {}.", ++idles, last));
          }};
  const reserved_port port;
  toy_node node{port, hosting(either_kind(), counter, 1000)};
  node.await("idle 16 after note 1000.");
}

TEST_CASE("a role reports how much mail is behind an Inspect") {
  const address where = either_kind();
  const script asker{
      .start =
          [&](outbox& out) {
            out.send(where, draft<wire::Inspect>{}.done());
            out.send(where, note(1));
            out.send(where, note(2));
          },
      .receive =
          [](const envelope& mail, outbox& out) {
            out.info(fmt::format("depth {}", mail.body.as<wire::Inspected>().getMailbox()));
          }};
  const reserved_port port;
  toy_node node{port, hosting(where, {}, 0, asker)};
  node.await("depth 2");
}

TEST_CASE("the earliest wake-up comes, never early, and later ones are forgotten") {
  using namespace std::chrono_literals;
  instant due;
  int wakes = 0;
  const script sleeper{.start =
                           [&](outbox& out) {
                             due = out.now + 10ms;
                             out.wake_at(instant::max());
                             out.wake_in(20ms);
                             out.wake_at(due);
                             out.wake_in(30ms);
                           },
                       .wake =
                           [&](outbox& out) {
                             ensure(out.now >= due, "a wake-up is not early");
                             out.info(fmt::format("wake {}", ++wakes));
                             due = out.now + 50ms;
                             out.wake_at(due);
                           }};
  const reserved_port port;
  toy_node node{port, hosting(either_kind(), sleeper)};
  node.await("wake 3");
}

TEST_CASE("roles that never rest starve neither mail nor the event loop") {
  const address where = either_kind();
  const auto wake_now = [](outbox& out) { out.wake_at(out.now); };
  const script chatter{.start = [](outbox& out) { out.send(out.self, note(0)); },
                       .receive =
                           [&](const envelope& mail, outbox& out) {
                             out.send(mail.body.is<wire::Shutdown>() ? where : out.self, note(7));
                           }};
  const reserved_port port;
  toy_node node{port, hosting(where, {.start = wake_now, .receive = log_notes, .wake = wake_now}, 0,
                              chatter)};
  node.poke();
  node.await("got note 7");
}

TEST_CASE("a crash drops the step's effects and the mailbox, and frees the address") {
  const address where = either_kind();
  const script fragile{.receive = [](const envelope&, outbox& out) {
    out.info("doomed effect");
    KJ_FAIL_REQUIRE("bad pointer");
  }};
  const script restarter{.receive = [&](const envelope&, outbox& out) {
    start_role(where, {.receive = log_notes}, out);
    out.send(where, note(9));
  }};
  const reserved_port port;
  toy_node node{port, hosting(where, fragile, 3, restarter)};
  node.await(fmt::format("crashed {}: bad pointer", name_of(where.kind)));
  node.await("got note 9");
  CHECK(node.count("doomed") == 0);
  CHECK(node.count("crashed") == 1);
  CHECK(node.count("got note") == 1);
}

TEST_CASE("a crash of the supervisor ends the process with status 1") {
  const reserved_port port;
  toy_node node{
      port,
      {.supervisor = {.receive = [](const envelope&, outbox&) { ensure(false, "on purpose"); }}}};
  node.poke();
  node.await("the supervisor crashed: on purpose");
  CHECK(node.exit_status() == 1);
}

TEST_CASE("a stopped role takes no further step, and later mail for it goes to the supervisor") {
  const script stopper{.start =
                           [](outbox& out) {
                             out.effects.emplace_back(effect::stop{engine});
                             out.send(engine, note(4));
                           },
                       .receive = log_notes};
  const reserved_port port;
  toy_node node{port, hosting(engine, {.receive = log_notes}, 3, stopper)};
  node.await("supervisor got note 4 for engine");
  CHECK(node.count("got note") == 1);
}

TEST_CASE("exit ends the process while a role is stuck") {
  const script stuck{.start = [](outbox& out) { out.send(supervisor, note(1)); },
                     .idle = [](outbox&) { pause(); }};
  const script leaver{
      .receive = [](const envelope&, outbox& out) { out.effects.emplace_back(effect::exit{7}); }};
  const reserved_port port;
  toy_node node{port, hosting(journal, stuck, 0, leaver)};
  CHECK(node.exit_status() == 7);
}

TEST_CASE("a connection is answered until it closes, and the gateway then hears Hangup") {
  const script echo{.receive = [](const envelope& mail, outbox& out) {
    out.send(mail.from, mail.body);
    out.send(mail.from, note(2));
    if (mail.body.is<wire::Hangup>()) {
      out.send(supervisor, note(3));
    }
  }};
  toy_setup setup = hosting({node_a, role_kind::gateway}, echo, 0, {.receive = log_notes});
  front_door* door = nullptr;
  front_door::connection number = 0;
  setup.front_end = [&](front_door& given) { door = &given; };
  setup.supervisor.idle = [&](outbox&) {
    if (number == 0) {
      number = door->open([&](const message& reply) {
        fmt::print(stderr, "client got note {}\n", number_of(reply));
        door->close(number);
      });
      door->send(number, note(1));
    }
  };
  const reserved_port port;
  toy_node node{port, setup};
  node.await("client got note 1");
  node.await("supervisor got note 3");
  CHECK(node.count("got note") == 2);
}

}  // namespace
}  // namespace quipu::toys
