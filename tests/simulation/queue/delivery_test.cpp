#include <doctest/doctest.h>

#include "actors/queue/queue_state.hpp"
#include "messages/library.capnp.h"
#include "messages/log.capnp.h"
#include "messages/queue/streams.hpp"
#include "tests/simulation/queue/queue_story.hpp"

namespace quipu::queues {
namespace {

using flags = std::vector<bool>;

/// A key for each shard.
std::vector<std::string> keys_for(std::uint32_t shards) {
  std::vector<std::string> keys(shards);
  for (int number = 0; number < 1000; ++number) {
    keys[shard_of(lane_of(std::to_string(number)), shards)] = std::to_string(number);
  }
  return keys;
}

/// Drops the next reply of a library, and then the user's connection.
void lose_next_reply(queue_story& told) {
  told.around.intercept = [&told, lost = false](simulation::node&, envelope& mail) mutable {
    if (!mail.body.is<wire::Replies>() || std::exchange(lost, true)) {
      return true;
    }
    told.around.events.in(1ms, [&told] { told.user.drop_connection("the reply was lost"); });
    return false;
  };
}

commit_parts ack_parts(queue_story& told, const queued_message& held) {
  return told.must<commit_parts>(
      [&](session& log, auto done) { add_ack(log, "jobs", held.receipt, done); });
}

TEST_CASE_FIXTURE(queue_story, "with one shard, messages come in the order of their pushes") {
  push_all({{"1", "x"}, {"2"}, {"3", "y"}, {"4", "x"}, {"5"}, {"6", "z"}});
  CHECK(data_in(take({.max = 4})) == words{"1", "2", "3", "4"});
  CHECK(data_in(take({.max = 4})) == words{"5", "6"});
}

TEST_CASE_FIXTURE(queue_story, "claims take from the shards in turn, and pass over empty ones") {
  const auto keys = keys_for(4);
  push_all({{"a1", keys[1]}, {"a2", keys[1]}, {"a3", keys[1]}, {"b1", keys[3]}});
  set({.shards = 4});
  words order;
  for (int count = 0; count < 4; ++count) {
    order.push_back(take().at(0).data);
  }
  CHECK(order == words{"a1", "b1", "a2", "a3"});
  CHECK(take().empty());
}

TEST_CASE_FIXTURE(queue_story, "a message comes back when its lease ends, and not before") {
  push_all({{"a"}});
  const auto first = take({.lease = 1s});
  CHECK(settle_all({.verb = verb::extend, .span = 2s}, first) == flags{true});
  change_steward();
  const auto second = take({.wait = 20s});
  REQUIRE(second.size() == 1);
  CHECK(second[0].attempt == 2);
  CHECK(second[0].lease_end - 30s >= first[0].lease_end + 1s);
  CHECK(ack({first[0], second[0], second[0]}) == flags{false, true, false});
}

TEST_CASE_FIXTURE(queue_story, "the back-off doubles up to its limit") {
  set({.backoff = 200ms, .max_backoff = 500ms});
  push_all({{"a"}});
  auto held = take();
  for (const duration pause : {200ms, 400ms, 500ms}) {
    settle_all({.verb = verb::reject}, held);
    const log_time last = held.at(0).lease_end;
    held = take({.wait = 5s});
    CHECK(held.at(0).lease_end - last >= pause);
    CHECK(held.at(0).lease_end - last < pause + 100ms);
  }
}

TEST_CASE_FIXTURE(queue_story, "after a restart, neither a dead nor an acknowledged one returns") {
  set({.max_attempts = 2});
  push_all({{"dead"}, {"done"}, {"tried"}});
  const auto held = take({.max = 3});
  ack({held.at(1)});
  settle_all({.verb = verb::reject}, {held.at(0)});
  settle_all({.verb = verb::reject, .reason = "poison"}, take());
  settle_all({.verb = verb::reject}, {held.at(2)});
  restart_everything();
  const auto left = take({.max = 3});
  REQUIRE(data_in(left) == words{"tried"});
  CHECK(left[0].attempt == 2);
  const auto dead = take({.max = 3}, "jobs.dead");
  REQUIRE(data_in(dead) == words{"dead"});
  CHECK(dead[0].dead_letter.value().attempts == 2);
  CHECK(dead[0].dead_letter.value().reason == "poison");
}

TEST_CASE_FIXTURE(queue_story, "a new steward buries a message of a queue that nobody calls") {
  set({.max_attempts = 1});
  push_all({{"a"}});
  take({.lease = 4s});
  change_steward();
  CHECK(data_in(take({.wait = 20s}, "jobs.dead")) == words{"a"});
}

TEST_CASE_FIXTURE(queue_story, "a call whose reply was lost gets its first outcome") {
  push_all({{"a"}, {"b"}});
  lose_next_reply(*this);
  const auto held = take({.identity = {.token = 1}});
  CHECK(data_in(held) == words{"a"});
  lose_next_reply(*this);
  CHECK(settle_all({.identity = {.token = 2}}, held) == flags{true});
  change_steward();
  CHECK(settle_all({.identity = {.token = 2}}, held) == flags{true});
  CHECK(settle_all({.identity = {.token = 3}}, held) == flags{false});
  CHECK(look().ready == 1);
}

TEST_CASE_FIXTURE(queue_story, "a repeat whose outcome is forgotten is refused, and does nothing") {
  push_numbers(0, 5);
  const auto move_one = [&](const std::string& key) {
    return outcome_of<redriven>(*this, user, [&](session& log, auto done) {
      redrive(log, "jobs", {"other", 1, key}, done);
    });
  };
  const settlement renewal{verb::extend, {take({.lease = 1h}).at(0).receipt}, 1h, "", {"renewal"}};
  const auto renew = [&] {
    return outcome_of<settled>(
        *this, user, [&](session& log, auto done) { settle(log, "jobs", renewal, done); });
  };
  for (int count = 0; count < 2; ++count) {
    CHECK(move_one("move").value().moved == 1);
    CHECK(renew().value().accepted == flags{true});
  }
  for (std::uint64_t token = 1; token <= queue_state::most_memos; ++token) {
    settle(session_of(*this, user), "jobs", {.identity = {.token = token}}, [](const auto&) {});
  }
  wait(3s);
  change_steward();
  CHECK(move_one("move").error().code == error_code::refused);
  CHECK(renew().error().code == error_code::refused);
  CHECK(look("other").depth() == 1);
  CHECK(move_one("another").value().moved == 1);
}

TEST_CASE_FIXTURE(queue_story, "a lease that a repeated claim holds is not undone for the first") {
  push_all({{"a"}});
  CHECK(settle_all({.verb = verb::release}, take({.identity = {"first"}})) == flags{true});
  const auto unseen = take({.identity = {"second"}});
  const auto repeated = take({.identity = {"second"}});
  CHECK(settle_all({.verb = verb::release}, unseen) == flags{false});
  CHECK(take().empty());
  CHECK(ack(repeated) == flags{true});
}

TEST_CASE_FIXTURE(queue_story, "a purge ends every message, lease and pin, and the settings") {
  set({.shards = 2});
  push_all({{"pinned"}, {"leased"}, {"ready"}, {"keyed", "key"}, {"delayed", "", 1s}});
  const auto held = take({.max = 2});
  const auto parts = ack_parts(*this, held.at(0));
  CHECK(look().depth() == 5);
  CHECK(listed() == words{"jobs"});
  purge_all();
  CHECK(commit(parts).error().code == error_code::condition_failed);
  CHECK(look().depth() == 0);
  CHECK(look().settings == settings{});
  CHECK(settle_all({.identity = {.token = 1}}, held) == flags{false, false});
  CHECK(take({.wait = 5s}).empty());
  CHECK(listed().empty());
  CHECK(tags_of(chores_book).empty());
  push_all({{"new"}});
  CHECK(look().depth() == 1);
  purge_all();
  push_all({{"newer", "key"}});
  CHECK(data_in(take({.max = 5})) == words{"newer"});
}

TEST_CASE_FIXTURE(queue_story, "a queue's first step, which a purge cannot void, leases nothing") {
  const seqnum id = push_all({{"a"}});
  std::vector<step> steps;
  around.intercept = [&](simulation::node&, envelope& mail) {
    if (mail.from.kind == role_kind::queue && mail.body.is<wire::Submission>()) {
      const auto submission = mail.body.as<wire::Submission>();
      if (submission.getRecords().size() != 0) {
        const auto bytes = submission.getRecords()[0].getSize();
        steps.push_back(step_in(view_of(submission.getBodies()).substr(0, bytes)).value());
      }
    }
    return true;
  };
  CHECK(take().at(0).id == id);
  around.intercept = {};
  REQUIRE(!steps.empty());
  for (const step& each : steps) {
    CHECK(each.changes.empty() == (each.previous == no_seqnum));
  }
}

TEST_CASE_FIXTURE(queue_story, "a long poll does not claim for a caller that has gone") {
  simulation::client& leaver = new_client(n3);
  claim(session_of(*this, leaver), "jobs", {.wait = 60s}, [](const auto&) {});
  wait(100ms);
  leaver.ask().abandon("it is leaving");
  leaver.drop_connection("it has left");
  wait(100ms);
  push_all({{"a"}});
  wait(100ms);
  CHECK(take().at(0).attempt == 1);
}

TEST_CASE_FIXTURE(queue_story, "a steward that was paused cannot lease a message again") {
  push_all({{"a"}});
  CHECK(look().ready == 1);
  simulation::node& old = steward();
  std::optional<result<message_list>> late;
  std::vector<envelope> withheld;
  around.intercept = [&](simulation::node& sender, envelope& mail) {
    const bool is_step = &sender == &old && mail.from.kind == role_kind::queue &&
                         mail.body.is<wire::Submission>() &&
                         mail.body.as<wire::Submission>().getRecords().size() != 0;
    if (is_step && withheld.empty()) {
      withheld.push_back(mail);
      around.events.in(0us, [&] { old.pause(true); });
      return false;
    }
    return true;
  };
  claim(session_of(*this, new_client(old, {.timeout = 25s, .patience = 25s})), "jobs", {},
        [&](auto outcome) { late = std::move(outcome); });
  wait_for_term_without(old);
  REQUIRE(withheld.size() == 1);
  simulation::client& other = new_client(steward());
  const auto held = success_of<message_list>(
      *this, other, [](session& log, auto done) { claim(log, "jobs", {}, done); });
  REQUIRE(data_in(held.messages) == words{"a"});
  // Its step arrives at last, as the entry of no writer, so that only its guard can stop it.
  const auto submission = withheld[0].body.as<wire::Submission>();
  commit_parts step;
  for (const auto each : submission.getRecords()) {
    step.records.push_back(
        {each.getBook(),
         {each.getTags()[0]},
         std::string{view_of(submission.getBodies()).substr(each.getOffset(), each.getSize())}});
  }
  for (const auto each : submission.getEntries()[0].getConditions().getGuards()) {
    step.guards.push_back({each.getBook(), each.getTag(), seqnum{each.getLast()}});
  }
  old.pause(false);
  CHECK(commit(step).error().code == error_code::condition_failed);
  wait_until([&] { return late.has_value(); }, "the first claim");
  CHECK(late->value_or(message_list{}).messages.empty());
  CHECK(ack(held.messages) == flags{true});
}

TEST_CASE_FIXTURE(queue_story, "an ack in a transaction is void once its receipt is stale") {
  push_all({{"expires"}, {"acked"}, {"rejected"}, {"twice"}});
  const auto held = take({.max = 4, .lease = 20s});
  std::vector<commit_parts> parts;
  for (const queued_message& each : held) {
    parts.push_back(ack_parts(*this, each));
  }
  settle_all({.verb = verb::extend, .span = 1ms}, {held[0]});
  ack({held[1]});
  settle_all({.verb = verb::reject}, {held[2]});
  CHECK(commit(parts[3]).has_value());
  wait(100ms);
  for (const duration pause : {0s, 6s}) {
    wait(pause);
    for (const commit_parts& each : parts) {
      CHECK(commit(each).error().code == error_code::condition_failed);
    }
  }
  CHECK(outcome_of<commit_parts>(
            *this, user,
            [&](session& log, auto done) { add_ack(log, "jobs", held[3].receipt, done); })
            .error()
            .code == error_code::refused);
  CHECK(data_in(take({.max = 4})) == words{"expires", "rejected"});
}

TEST_CASE_FIXTURE(queue_story, "nothing but its own lease's end voids an ack in a transaction") {
  push_numbers(0, 10);
  const auto held = take({.max = 4, .lease = 60s});
  const auto first = ack_parts(*this, held[0]);
  auto second = ack_parts(*this, held[1]);
  CHECK(add_push(second, "jobs", {"next"}).has_value());
  ack({held[2]});
  settle_all({.verb = verb::extend, .span = 60s}, {held[0]});
  ack(take({.max = 6}));
  wait(13s);
  change_steward();
  CHECK(commit(second).has_value());
  CHECK(commit(first).has_value());
  CHECK(look().leased == 1);
  CHECK(data_in(take({.max = 4})) == words{"next"});
}

TEST_CASE("a message carries its producer's Ticket from another color") {
  queue_story told{{.colors = {"main", "other"}}};
  simulation::client& writer = told.new_client(told.n1, {.color = "other"});
  const auto written = success_of<receipt>(told, writer, [](session& log, auto done) {
    log.append({std::vector<new_record>{{"orders", {}, "x"}}}, log.now(), done);
  });
  const auto pushed = told.must<receipt>([&](session& log, auto done) {
    push(log, "jobs", {{{"a"}}, written.ticket}, done);
  });
  const ticket carried = told.take().at(0).ticket;
  CHECK(writer.position_in(carried) >= written.seq);
  CHECK(told.user.position_in(carried) >= pushed.seq);
}

TEST_CASE_FIXTURE(queue_story, "records that are not a queue's own change nothing") {
  push_all({{"a"}});
  ack(take());
  commit_parts noise;
  for (const char* tag : {"in/0", "in/17", "inbox", "steps", "due/x", "in/0"}) {
    for (const std::string& data : words{"", "junk", std::string{"12345678\x08\0\0\0\x01", 13}}) {
      noise.records.push_back({"queue:jobs", {tag}, data});
    }
  }
  noise.records.push_back({chores_book, {"not a name"}, "1"});
  REQUIRE(commit(noise).has_value());
  push_all({{"b"}});
  change_steward();
  const auto held = take();
  CHECK(data_in(held) == words{"b"});
  ack(held);
  CHECK(look().depth() == 0);
}

}  // namespace
}  // namespace quipu::queues
