#include <csignal>
#include <random>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "actors/host/endpoint.hpp"
#include "messages/limits.hpp"
#include "tests/unit/host/toy_node.hpp"

namespace quipu::toys {
namespace {

constexpr address engine_a{node_a, role_kind::engine};
constexpr address engine_b{node_b, role_kind::engine};
constexpr address supervisor_b{node_b, role_kind::supervisor};

struct two_ports {
  reserved_port a;
  reserved_port b;

  toy_setup a_dials_b(script supervisor = {}) const {
    return {.dials = {{node_b, b.address()}}, .supervisor = std::move(supervisor)};
  }
};

/// Node b, whose engine logs "note N." for notes 1, 2, 3... and crashes if one is out of order.
toy_setup counting_node() {
  const auto count = [last = std::uint64_t{0}](const envelope& mail, outbox& out) mutable {
    ensure(mail.from == engine_a && number_of(mail.body) == ++last, "notes arrive in order");
    out.info(fmt::format("note {}.", last));
  };
  const auto log_urgent = [](const envelope& mail, outbox& out) {
    if (mail.body.is<wire::Inspected>()) {
      out.info(fmt::format("supervisor got mail for {}", name_of(mail.to.kind)));
    }
  };
  return {
      .id = node_b,
      .supervisor = {.start = [=](outbox& out) { start_role(engine_b, {.receive = count}, out); },
                     .receive = log_urgent}};
}

/// A supervisor that, when poked, has an engine take one step.
script when_poked(const std::function<void(outbox&)>& step) {
  return {.receive = [=](const envelope& mail, outbox& out) {
    if (mail.body.is<wire::Shutdown>()) {
      start_role(engine_a, {.start = step}, out);
    }
  }};
}

script sending_mebibytes(std::uint64_t count) {
  return when_poked([=](outbox& out) {
    for (std::uint64_t number = 1; number <= count; ++number) {
      out.send(engine_b, note(number, 1_MiB));
    }
    out.send(supervisor_b, note(0));
    out.info("all sent");
  });
}

TEST_CASE_FIXTURE(two_ports, "mail of every size crosses a link intact and in order") {
  toy_node caller{a, a_dials_b(when_poked([](outbox& out) {
                    std::mt19937 random{1};
                    for (std::uint64_t number = 1; number <= 600; ++number) {
                      out.send(engine_b, note(number, random() % (1U << (random() % 21))));
                    }
                    out.send(engine_b, note(601, 9_MiB));
                  }))};
  toy_node callee{b, counting_node()};
  callee.await("up 1");
  caller.await("up 2");
  caller.poke();
  callee.await("heard 1");
  callee.await("note 601.");
}

TEST_CASE_FIXTURE(
    two_ports,
    "what is sent before an exit arrives before LinkDown, at the supervisor if it has no actor") {
  toy_node callee{b, counting_node()};
  toy_node caller{a, a_dials_b({.receive = [](const envelope&, outbox& out) {
                    out.send({node_b, role_kind::replica}, note(1));
                    out.effects.emplace_back(effect::exit{});
                  }})};
  callee.await("up 1");
  callee.await("supervisor got mail for replica");
  callee.await("down 1");
}

TEST_CASE_FIXTURE(two_ports, "a killed peer's link goes down, and comes up when it returns") {
  toy_node caller{a, a_dials_b()};
  for (int life = 0; life < 3; ++life) {
    toy_node callee{b, counting_node()};
    caller.await("up 2");
    callee.signal(SIGKILL);
    caller.await("down 2");
  }
}

TEST_CASE_FIXTURE(two_ports, "hanging up gives LinkDown on both ends, and then a new link") {
  const script impatient{.receive = [](const envelope& mail, outbox& out) {
    if (mail.body.is<wire::Shutdown>()) {
      out.effects.emplace_back(effect::hang_up{out.self.node == node_a ? node_b : node_a});
    }
  }};
  toy_node callee{b, {.id = node_b, .supervisor = impatient}};
  toy_node caller{a, a_dials_b(impatient)};
  for (const toy_node* hanging_up : {&caller, &callee, &caller}) {
    caller.await("up 2");
    callee.await("up 1");
    hanging_up->poke();
    caller.await("down 2");
    callee.await("down 1");
  }
}

TEST_CASE_FIXTURE(two_ports, "a new link replaces one that is still believed alive") {
  toy_node callee{b, counting_node()};
  toy_node frozen{a, a_dials_b()};
  callee.await("up 1");
  frozen.signal(SIGSTOP);
  const reserved_port elsewhere;
  toy_node successor{elsewhere, a_dials_b(sending_mebibytes(1))};
  callee.await("down 1");
  callee.await("up 1");
  successor.await("up 2");
  successor.poke();
  callee.await("note 1.");
}

TEST_CASE_FIXTURE(two_ports, "a paused peer delays no other link, and is linked when it resumes") {
  const reserved_port c;
  toy_node paused{c, {.id = node_id{3}}};
  paused.signal(SIGSTOP);
  toy_node caller{a, {.dials = {{node_id{3}, c.address()}, {node_b, b.address()}}}};
  const toy_node callee{b, counting_node()};
  caller.await("up 2");
  paused.signal(SIGCONT);
  caller.await("up 3");
}

TEST_CASE_FIXTURE(two_ports,
                  "mail waits for a peer that stops reading, and a supervisor's overtakes it") {
  toy_node callee{b, counting_node()};
  toy_node caller{a, a_dials_b(sending_mebibytes(40))};
  caller.await("up 2");
  callee.await("up 1");
  callee.signal(SIGSTOP);
  caller.poke();
  caller.await("all sent");
  callee.signal(SIGCONT);
  callee.await("supervisor got mail");
  CHECK(callee.count("note ") <= 9);
  callee.await("note 40.");
}

TEST_CASE_FIXTURE(two_ports, "a link breaks when its backlog is full") {
  toy_node callee{b, counting_node()};
  toy_node caller{a, a_dials_b(sending_mebibytes(80))};
  caller.await("up 2");
  callee.signal(SIGSTOP);
  caller.poke();
  caller.await("breaking the link to node 'n2'");
  caller.await("down 2");
  callee.signal(SIGCONT);
  caller.await("up 2");
}

TEST_CASE_FIXTURE(two_ports, "garbage and silence on the peer port are cut off, and harm no link") {
  toy_node callee{b, counting_node()};
  toy_node caller{a, a_dials_b(sending_mebibytes(1))};
  caller.await("up 2");
  b.send_until_cut_off("GET / HTTP/1.1\r\n\r\n");
  b.send_until_cut_off(std::string(4096, '\xff'));
  b.send_until_cut_off(std::string(4096, '\0'));
  caller.poke();
  callee.await("note 1.");
  CHECK(callee.count("not a Quipu node") == 1);
  CHECK(callee.count("down") == 0);
}

/// The layout is fixed for all versions, so the tests spell it out.
std::string hello_to_b(char version) {
  std::string hello{"\0QUIPUN\n?\0\0\0\1\0\0\0\2\0\0\0toys", 24};
  hello[8] = version;
  hello.resize(20 + 128);
  hello += "n1";
  hello.resize(20 + 2 * 128);
  return hello;
}

TEST_CASE_FIXTURE(two_ports, "another wire version, and garbage after a good hello, are cut off") {
  toy_node callee{b, counting_node()};
  b.send_until_cut_off(hello_to_b(2));
  callee.await("node 'n1' speaks wire version 2, not 1");
  b.send_until_cut_off(hello_to_b(1));
  b.send_until_cut_off(hello_to_b(1) + std::string(4096, '\xff'));
  // BASP's header for a message of almost 4 GiB.
  b.send_until_cut_off(hello_to_b(1) + std::string{"\2\0\0\0", 4} + std::string(28, '\xfe'));
  const toy_node caller{a, a_dials_b()};
  callee.await("up 1");
  CHECK(callee.count("refusing") == 1);
  CHECK(callee.count("down") == 0);
}

TEST_CASE_FIXTURE(two_ports,
                  "the wrong peer is refused, with one line however often it is dialed") {
  toy_setup stranger{.id = node_b};
  std::string complaint;
  SUBCASE("another cluster") {
    stranger.cluster = "other";
    complaint = "belongs to cluster";
  }
  SUBCASE("another node") {
    stranger.id = node_id{3};
    complaint = "not the pair that the caller meant";
  }
  toy_node caller{a, a_dials_b()};
  for (int life = 0; life < 2; ++life) {
    toy_node callee{b, stranger};
    callee.await(complaint);
  }
  const toy_node callee{b, counting_node()};
  caller.await("up 2");
  CHECK(caller.count(complaint) == 1);
}

TEST_CASE_FIXTURE(two_ports, "a port in use is named, with the mend") {
  const toy_node holder{a, {}};
  boost::asio::io_context io;
  const auto second = listen_on(io, a.address());
  REQUIRE_FALSE(second.has_value());
  CHECK(second.error().message.starts_with(a.address() + " is already in use; stop"));
}

}  // namespace
}  // namespace quipu::toys
