#include <random>

#include <doctest/doctest.h>

#include "actors/queue/collection.hpp"
#include "actors/queue/step_draft.hpp"

namespace quipu::queues {
namespace {

using namespace std::chrono_literals;

record record_for(const step& decided, std::uint64_t seq) {
  const entry written = entry_of(decided, "queue:q");
  return {seqnum{seq},
          log_time{seq * 1s},
          {},
          std::get<std::vector<new_record>>(written.action).front().data};
}

change lease_of(std::uint64_t id) {
  return {{.id = seqnum{id},
           .place = seqnum{id},
           .phase = phase::leased,
           .attempts = 1,
           .until = log_time{30s},
           .token = 7,
           .reason = "it failed"},
          true};
}

/// Messages 1 to 3 are leased by step 10, and step 20 finishes the first.
queue_state two_leases() {
  step first{.changes = {lease_of(1), lease_of(2), lease_of(3)}};
  first.progress.lanes[0] = {seqnum{4}, 3};
  queue_state state;
  state.replay(record_for(first, 10));
  state.replay(record_for({.previous = seqnum{10},
                           .progress = first.progress,
                           .finished = {seqnum{1}},
                           .memos = {{.token = 8, .stale = {false, true}}}},
                          20));
  return state;
}

TEST_CASE("a lease counts from the time of its step") {
  const queue_state state = two_leases();
  REQUIRE(state.holder_of({seqnum{2}, seqnum{10}}) != nullptr);
  CHECK(state.find(seqnum{2})->until == log_time{40s});
  CHECK(state.holder_of({seqnum{2}, seqnum{20}}) == nullptr);
  CHECK(state.holder_of({seqnum{1}, seqnum{10}}) == nullptr);
}

TEST_CASE("a snapshot replaces whatever a lagging steward knew") {
  const queue_state state = two_leases();
  queue_state lagging;
  lagging.replay(record_for({.changes = {lease_of(1)}}, 10));
  step part = snapshot_of(state).at(0);
  part.previous = state.last();
  lagging.replay(record_for(part, 30));
  CHECK(lagging.find(seqnum{1}) == nullptr);
  CHECK(lagging.leases() == state.leases());
  CHECK(lagging.leased_by(7).at(1).reason == "it failed");
  CHECK(lagging.memo_of(8)->stale == std::vector{false, true});
  CHECK(lagging.progress() == state.progress());
  CHECK(lagging.snapshot() == seqnum{30});
}

TEST_CASE("a lane is trimmed up to its oldest unfinished message") {
  const auto trims = garbage_of(two_leases(), "queue:q", no_seqnum);
  CHECK(std::ranges::find(trims, "in/0", &trim::tag)->before == seqnum{2});
}

TEST_CASE("only the latest outcomes are remembered") {
  queue_state state;
  step many;
  for (std::uint64_t token = 1; token <= queue_state::most_memos + 1; ++token) {
    many.memos.push_back({.token = token, .moved = static_cast<std::uint32_t>(token)});
  }
  state.apply(many, seqnum{1}, {});
  CHECK(state.memo_of(1) == nullptr);
  CHECK(state.memo_of(2)->moved == 2);
}

TEST_CASE("no damage to a record makes replay throw") {
  std::mt19937 random{1};
  const record step_record = record_for(snapshot_of(two_leases()).at(0), 30);
  const std::string pushed = push_record("q", "data", {"key", "", 1s, origin{"other"}}).data;
  const auto damaged = [&](std::string bytes) {
    bytes[random() % bytes.size()] = static_cast<char>(random());
    return bytes;
  };
  std::size_t refused = 0;
  for (int count = 0; count < 3000; ++count) {
    queue_state state;
    state.replay({seqnum{30}, {}, {}, damaged(step_record.data)});
    garbage_of(state, "queue:q", no_seqnum);
    refused += state.held().empty() ? 1 : 0;
    refused += message_in(damaged(pushed)) ? 0 : 1;
  }
  CHECK(refused > 0);
}

TEST_CASE("the back-off of any attempt is within its limit") {
  const settings chosen{.backoff = 1s, .max_backoff = longest_span};
  CHECK(backoff_after(1, chosen) == 1s);
  CHECK(backoff_after(4, chosen) == 8s);
  CHECK(backoff_after(0xffff'ffff, chosen) == longest_span);
}

TEST_CASE("a queue of any name has another for its dead letters") {
  for (const std::string& name : {std::string(128, 'a'), std::string(123, 'a') + ".dead"}) {
    CHECK(dead_letter_queue({}, name) != name);
    CHECK(dead_letter_queue({}, name).size() <= limits::name_bytes);
  }
}

}  // namespace
}  // namespace quipu::queues
