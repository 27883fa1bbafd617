#include <map>

#include <doctest/doctest.h>

#include "actors/queue/survey.hpp"
#include "tests/simulation/queue/queue_story.hpp"

namespace quipu::queues {
namespace {

using tag_counts = std::map<std::string, std::uint64_t>;

std::size_t figure_of(queue_story& told, const char* name) {
  return told.account().at("queues").at("jobs").at(name).to_number<std::size_t>();
}

TEST_CASE_FIXTURE(queue_story, "a stuck message outlives the collection of all that follow it") {
  push_all({{"stuck"}, {"delayed", "", 25s}});
  const auto stuck = take({.lease = 20s});
  push_numbers(0, 100);
  push_all({{"soon", "", 1ms}});
  wait(10ms);
  ack(take({.max = 101}));
  wait(16s);
  const auto kept = [](seqnum id) { return stream{stream::kind::kept, raw(id)}.tag(); };
  CHECK(tags_of() ==
        tag_counts{{kept(stuck[0].id), 1}, {kept(after(stuck[0].id)), 1}, {"steps", 1}});
  change_steward();
  wait(10s);
  const auto again = take({.max = 3});
  CHECK(data_in(again) == words{"stuck", "delayed"});
  ack(again);
  wait(5s);
  CHECK(tags_of() == tag_counts{{"steps", 1}});
}

TEST_CASE_FIXTURE(queue_story, "a new steward collects the garbage, and then does nothing") {
  push_all({{"a"}, {"b", "key"}, {"c"}});
  const auto held = take({.max = 3});
  ack({held[0], held[1]});
  commit(must<commit_parts>(
      [&](session& log, auto done) { add_ack(log, "jobs", held[2].receipt, done); }));
  REQUIRE(tags_of().contains("in/0"));
  change_steward();
  wait(7s);
  CHECK(tags_of() == tag_counts{{"keyed", 1}, {"steps", 1}});
  CHECK(tags_of(chores_book).empty());
  CHECK(account().at("open_queues") == 0);
  const double written = around.meters.batch_bytes.Value();
  CHECK(take({.wait = 3s}).empty());
  CHECK(around.meters.batch_bytes.Value() == written);
  wait(31s);
  CHECK(account().at("open_queues") == 0);
}

TEST_CASE_FIXTURE(queue_story, "a snapshot of many records carries every lease over a failover") {
  push_numbers(0, 12000);
  std::vector<messages> held;
  for (int count = 0; count < 12; ++count) {
    held.push_back(take({.max = 1000, .lease = 100s}));
  }
  wait(3s);
  CHECK(tags_of().at("steps") == 2);
  change_steward();
  CHECK(look().leased == 12000);
  for (const messages& each : held) {
    CHECK(ack(each) == std::vector<bool>(1000, true));
  }
  CHECK(look().depth() == 0);
}

TEST_CASE_FIXTURE(queue_story, "a trickle of calls does not restate a large state each time") {
  push_numbers(0, 1001);
  const auto finished = take();
  take({.max = 1000, .lease = 100s});
  wait(3s);
  const auto snapshot = [&] { return account().at("queues").at("jobs").at("snapshot"); };
  const boost::json::value first = snapshot();
  ack(finished);
  wait(3s);
  CHECK(snapshot() == first);
  CHECK(tags_of().at("in/0") == 1000);
}

TEST_CASE("a queue that has filled the disks is drained, past a stuck and a dead message") {
  queue_story told{{}, simulation::brisk_tuning()};
  told.set({.max_attempts = 1});
  for (simulation::node* each : told.around.installed()) {
    each->storage.files.set_capacity(each->storage.files.used_bytes() + 2_MiB);
  }
  const auto push_one = [&] {
    return outcome_of<receipt>(told, told.user, [](session& log, auto done) {
      push(log, "jobs", {{{std::string(8_KiB, 'x')}}}, done);
    });
  };
  std::size_t left = 0;
  for (; push_one(); told.wait(100ms)) {
    ++left;
  }
  REQUIRE(push_one().error().code == error_code::no_space);

  const auto stuck = told.take({.lease = 1h, .identity = {"a key"}});
  CHECK(told.settle_all({.verb = verb::reject}, told.take()) == std::vector{true});
  for (left -= 2; left != 0;) {
    const auto held = told.take({.max = 50});
    REQUIRE(!held.empty());
    told.ack(held);
    left -= held.size();
  }
  REQUIRE(push_one().error().code == error_code::no_space);
  for (int seconds = 0; !push_one(); told.wait(1s)) {
    REQUIRE(++seconds < 60);
  }
  CHECK(told.look("jobs.dead").ready == 1);
  CHECK(told.ack(stuck) == std::vector{true});
}

TEST_CASE_FIXTURE(queue_story, "a backlog is counted, and takes no room in the steward") {
  push_numbers(0, 25000);
  ack(take({.max = 10}));
  wait(1s);
  const status found = look();
  CHECK(found.ready == 24990);
  CHECK(found.oldest_age >= 1s);
  CHECK(figure_of(*this, "resting") == 0);
}

TEST_CASE_FIXTURE(queue_story, "delayed messages leave memory, and each comes once and not early") {
  constexpr std::size_t count = 18000;
  push_numbers(0, count / 2, 6s);
  push_numbers(count / 2, count / 2, 5s);
  push_all({{"first", "", 1ms}});
  wait(5ms);
  const auto first = take();
  CHECK(data_in(first) == words{"first"});
  ack(first);
  wait(1s);
  CHECK(look().delayed == count);
  CHECK(figure_of(*this, "resting") <= most_resting / 2);
  change_steward();
  std::set<std::size_t> seen;
  std::size_t early = 0;
  for (messages held; !(held = take({.max = 1000, .wait = seen.size() < count ? 9s : 0s})).empty();
       ack(held)) {
    for (const queued_message& each : held) {
      const std::size_t number = std::stoul(each.data);
      REQUIRE(seen.insert(number).second);
      early += each.lease_end - 30s < each.time + (number < count / 2 ? 6s : 5s) ? 1 : 0;
    }
  }
  CHECK(seen.size() == count);
  CHECK(early == 0);
  wait(5s);
  CHECK(look().depth() == 0);
  CHECK(tags_of() == tag_counts{{"steps", 1}});
}

}  // namespace
}  // namespace quipu::queues
