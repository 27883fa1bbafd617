#include <doctest/doctest.h>

#include "messages/client.capnp.h"
#include "messages/index.capnp.h"
#include "messages/submission.hpp"
#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/relay/relay_trial.hpp"

namespace quipu::simulation {
namespace {

enum class blow : std::uint8_t { crash_relay, kill, power_cut, blackout, pause, sever };

void strike(relay_trial& run, blow kind, node& target) {
  world& around = run.around;
  const duration span = around.chance.spread(1ms, 1s);
  const auto take_down = [&](node& each, ending how) {
    each.end(how);
    around.events.in(span, [&each] { each.start(); });
  };
  if (kind == blow::crash_relay) {
    relay_trial::crash_relay(target);
  } else if (kind == blow::blackout) {
    std::ranges::for_each(around.installed(),
                          [&](node* each) { take_down(*each, ending::power_cut); });
  } else if (kind == blow::pause) {
    // It wakes as a second steward.
    target.pause(true);
    around.events.in(span, [&target] { target.pause(false); });
  } else if (kind == blow::sever) {
    around.links.sever(target, around.nodes[(target.index + 1) % relay_trial::writers]);
  } else {
    take_down(target, kind == blow::kill ? ending::kill : ending::power_cut);
  }
}

/// Strikes the node whose relay sends the `step`th message from now.
void lay_ambush(relay_trial& run, blow kind, std::size_t step, bool& sprung) {
  run.around.intercept = [&run, &sprung, kind, step](node& sender, envelope& mail) mutable {
    if (mail.from.kind == role_kind::relay && step-- == 0) {
      sprung = true;
      run.around.events.in(0us, [&run, &sender, kind] { strike(run, kind, sender); });
    }
    return true;
  };
}

void send_at_random(relay_trial& run, std::size_t count, duration span) {
  static const std::vector<relay_trial::color_list> choices{
      {"pink", "rose"}, {"rose", "pink", "rose"}, {"red", "pink"},
      {"blue", "pink"}, {"rose", "blue", "pink"}, {"main", "blue", "blue"}};
  dice& chance = run.around.chance;
  for (; count > 0; --count) {
    run.around.events.in(chance.spread(1us, span), [&run, &chance] {
      run.send(chance.below(relay_trial::writers), chance.pick(choices), chance.one_in(2));
    });
  }
}

std::size_t acknowledged(const relay_trial& run) {
  return std::ranges::count_if(run.appends,
                               [](auto& each) { return each.outcomes[0].has_value(); });
}

/// From now on the color takes no entries.
void stall(relay_trial& run, color_id color) {
  run.around.intercept = [color](node& /*sender*/, envelope& mail) {
    return mail.to.kind != role_kind::engine || mail.to.color != color ||
           !mail.body.is<wire::Submission>();
  };
}

void end_stall(relay_trial& run) {
  run.around.intercept = nullptr;
  std::ranges::for_each(run.around.installed(),
                        [](node* each) { relay_trial::crash_relay(*each); });
}

constexpr color_id main_id{1};
constexpr color_id rose_id{4};
constexpr color_id blue_id{5};

TEST_CASE("an append is whole and single after a fault at any step of its relays") {
  std::size_t step = 0;
  for (bool sprung = true; sprung; ++step) {
    for (const blow kind : {blow::crash_relay, step % 2 == 0 ? blow::power_cut : blow::blackout}) {
      INFO("step ", step, ", blow ", raw(kind));
      relay_trial run{step};
      sprung = false;
      lay_ambush(run, kind, step, sprung);
      run.outcome_of(run.send(0, {"blue", "pink"}, step % 3 != 0));
      run.around.events.run_for(150ms);
      run.finish();
    }
  }
  CHECK(step > 30);
}

TEST_CASE("appends stay whole, single and in order under faults and the removal of colors") {
  const char* wanted = std::getenv("QUIPU_SEEDS");
  std::size_t landed = 0;
  const std::uint64_t seeds = wanted != nullptr ? std::stoull(wanted) : 30;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    INFO("seed ", seed);
    relay_trial run{seed};
    dice& chance = run.around.chance;
    send_at_random(run, 100, 600ms);
    for (std::uint64_t blows = chance.below(5); blows > 0; --blows) {
      run.around.events.in(chance.spread(1ms, 600ms), [&] {
        strike(run, blow(chance.below(6)), run.around.nodes[chance.below(relay_trial::writers)]);
      });
    }
    if (chance.one_in(2)) {
      run.around.events.run_for(chance.spread(100us, 200ms));
      run.remove_color(chance.any_of({"red", "red", "blue", "pink"}));
    }
    run.around.events.run_for(1700ms);
    run.finish();
    landed += acknowledged(run);
  }
  CHECK(landed > seeds * 70);
}

TEST_CASE("no append fails when its broker is removed under it") {
  relay_trial run{1};
  for (int count = 0; count < 300; ++count) {
    run.around.events.in(count * 2ms, [&, count] {
      run.send(0, {"pink", "rose"}, count % 2 == 0);
    });
  }
  run.around.events.run_for(50ms);
  run.remove_color("red");
  run.around.events.run_for(600ms);
  run.finish();
  CHECK(acknowledged(run) == 300);
  CHECK(run.appends.front().brokers != run.appends.back().brokers);
}

TEST_CASE("a key finds its first outcome after its broker is removed and the name is reused") {
  relay_trial run{1};
  run.add_color("teal", "leaf-n3");
  run.add_color("cyan", "leaf-n3");
  run.add_color("aqua", "leaf-n3");
  const std::size_t append = run.send(0, {"cyan", "aqua"}, true);
  const auto first = run.outcome_of(append).value();
  run.remove_color("teal");
  run.add_color("teal", "leaf-n3");
  run.repeat(append, 1);
  CHECK(run.outcome_of(append).value().seqs == first.seqs);
  run.finish();
}

TEST_CASE("a key finds its first outcome among many later ones, and none after a day") {
  relay_trial run{1};
  for (int count = 0; count < 40; ++count) {
    run.outcome_of(run.send(0, {"blue", "pink"}, true));
  }
  run.finish();
  run.around.time_at_zero += 26h;
  run.around.events.run_for(5s);
  run.repeat(7, 0);
  CHECK(run.outcome_of(7).value().seqs != run.appends[7].outcomes[0]->seqs);
}

TEST_CASE("a target that takes nothing holds up no other, and gets its part in the end") {
  relay_trial run{1};
  stall(run, blue_id);
  const std::size_t stuck = run.send(0, {"pink", "blue"});
  run.around.events.run_for(100ms);
  CHECK(run.outcome_of(run.send(0, {"pink", "main"})));
  CHECK(run.outcome_of(run.send(0, {"pink", "rose"})));
  CHECK(run.outcome_of(stuck).error().code == error_code::outcome_unknown);
  end_stall(run);
  run.finish();
  CHECK(run.read("blue").size() == 1);
}

TEST_CASE("the backlog of a stuck target is not counted again for each append") {
  relay_trial run{1};
  stall(run, blue_id);
  run.send(1, {"pink", "blue"});
  run.around.events.run_for(100ms);
  std::size_t listings = 0;
  run.around.observers.emplace_back(
      [&](const envelope& mail) { listings += mail.body.is<wire::ListTags>() ? 1 : 0; });
  for (int count = 0; count < 5; ++count) {
    CHECK(run.outcome_of(run.send(0, {"pink", "main"})));
  }
  CHECK(listings == 0);
}

TEST_CASE("a broker on full disks relays what it has, and is removed without force") {
  relay_trial run{1};
  const auto set_room = [&](std::optional<std::uint64_t> room) {
    for (node* each : run.around.installed()) {
      auto& files = each->storage.files;
      files.set_capacity(room ? files.used_bytes() + *room : memory_file_system::unlimited);
    }
    run.around.events.run_for(1s);
  };
  stall(run, rose_id);
  run.send(0, {"pink", "rose"});
  run.around.events.run_for(100ms);
  set_room(200_KiB);
  REQUIRE(run.outcome_of(run.send(1, {"main", "blue"})).error().code == error_code::no_space);
  end_stall(run);
  run.around.events.run_for(500ms);
  REQUIRE(run.read("rose").empty());
  run.remove_color("red");
  CHECK(run.read("rose").size() == 1);
  set_room(std::nullopt);
  run.finish();
}

TEST_CASE("an append needs no color but its targets and its broker") {
  relay_trial run{1};
  run.around.intercept = [](node& /*sender*/, envelope& mail) {
    return !is_client(mail.from.kind) || mail.to.color != main_id;
  };
  CHECK(run.outcome_of(run.send(0, {"pink", "rose"}, true)));
}

TEST_CASE("parts for a removed color do not reach a later one of its name") {
  relay_trial run{1};
  stall(run, blue_id);
  run.send(0, {"pink", "blue"});
  run.around.events.run_for(100ms);
  CHECK(run.command(run.around.nodes[0], "remove_color", {{"name", "blue"}, {"force", true}}));
  run.add_color("blue", "leaf-n2");
  end_stall(run);
  const std::size_t later = run.send(0, {"pink", "blue"});
  CHECK(run.outcome_of(later));
  const auto held = run.read("blue");
  REQUIRE(held.size() == 1);
  CHECK(held[0].append == later);
}

TEST_CASE("a broker is trimmed behind its relay, which then rests") {
  relay_trial run{1};
  std::set<std::string> trimmed;
  std::size_t relay_mail = 0;
  run.around.observers.emplace_back([&](const envelope& mail) {
    relay_mail += mail.from.kind == role_kind::relay ? 1 : 0;
    mail.body.visit<wire::Submission>([&](auto submission) {
      for (const auto entry : submission.getEntries()) {
        for (const auto each : trims_of(entry)) {
          trimmed.insert(fmt::format("{}/{}", view_of(each.getBook()), view_of(each.getTag())));
        }
      }
    });
  });
  run.send(0, {"main", "blue"});
  run.finish();
  CHECK(trimmed.contains("relay:parts-1/1"));
  CHECK(trimmed.contains("relay:parts-1/5"));
  run.around.events.run_for(2s);
  relay_mail = 0;
  run.around.events.run_for(5s);
  CHECK(relay_mail == 0);
}

TEST_CASE("the checker catches a relay's entry that is written again without its guard") {
  relay_trial run{1};
  std::optional<envelope> copied;
  run.around.intercept = [&](node& /*sender*/, envelope& mail) {
    if (mail.from.kind == role_kind::relay && mail.body.is<wire::Submission>() &&
        mail.body.as<wire::Submission>().getRecords().size() > 2) {
      copied = mail;
    }
    return true;
  };
  run.outcome_of(run.send(0, {"blue", "pink"}));
  message_builder again{copied.value().body.size()};
  again.setRoot(copied->body.as<wire::Submission>());
  again.getRoot<wire::Submission>().setWriter(0);
  for (auto each : again.getRoot<wire::Submission>().getEntries()) {
    each.initConditions();
  }
  copied->body = message::of<wire::Submission>(again.flatten());
  run.around.find(copied->to.node)->arrive(*copied);
  CHECK_THROWS_WITH(run.finish(), "a record of append 0 is there twice");
}

TEST_CASE("the checker catches each broken promise") {
  const auto told = [](std::uint64_t first, std::uint64_t second) {
    return std::vector<result<receipt>>{receipt{.seqs = {seqnum{first}, seqnum{second}}}};
  };
  std::vector<spanning_append> appends{{0, {"a", "b"}, told(1, 1), {"broker"}},
                                       {1, {"a", "b"}, told(2, 2), {"broker"}}};
  const std::vector<held_record> in_a{{seqnum{1}, 0, 0}, {seqnum{2}, 1, 0}};
  const auto judge = [&](std::vector<held_record> in_b) {
    check_relayed(appends, {{"a", in_a}, {"b", std::move(in_b)}});
  };
  const held_record first{seqnum{1}, 0, 1};
  const held_record second{seqnum{2}, 1, 1};
  CHECK_NOTHROW(judge({first, second}));
  CHECK_THROWS_WITH(judge({first}), "only some of append 1 is there");
  CHECK_THROWS_WITH(judge({first, {seqnum{3}, 1, 1}}), "append 1 is not where its receipt says");
  CHECK_THROWS_WITH(judge({second, first}), "appends 0 and 1 are in both orders");
  appends[1] = {0, {"a", "b"}, told(2, 2), {"another"}};
  CHECK_THROWS_WITH(judge({second, first}), "append 1 overtook its writer's append 0");
  appends[1].outcomes = {fail(error_code::unavailable, "")};
  CHECK_THROWS_WITH(judge({first, second}), "append 1 was refused, yet is there");
}

}  // namespace
}  // namespace quipu::simulation
