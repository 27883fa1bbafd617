#include "messages/session.hpp"

#include "messages/failure.hpp"
#include "messages/limits.hpp"
#include "tests/unit/log/index_rig.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

/// A session, with the test in the place of its gateway.
struct scripted_session {
  void connect(const std::optional<error>& obstacle = {}, std::uint32_t color = 1) {
    client.connected();
    REQUIRE(client.take_output().at(0).is<wire::Hello>());
    draft<wire::Welcome> welcome;
    welcome->setColor(color);
    if (obstacle) {
      write(welcome->initObstacle(), *obstacle);
    }
    client.receive(welcome.done());
  }

  void append(entry request = record_in("b")) {
    client.append(std::move(request), {},
                  [this](result<receipt> outcome) { results.push_back(std::move(outcome)); });
  }

  /// The one submission that is ready to go.
  wire::Submission::Reader sent() {
    output = client.take_output();
    REQUIRE(output.size() == 1);
    return output.front().as<wire::Submission>();
  }

  bool answer(wire::Submission::Reader submission,
              wire::Verdict verdict = wire::Verdict::ACCEPTED) {
    draft<wire::Outcomes> reply;
    reply->setWriter(submission.getWriter());
    reply->setFirstCounter(submission.getFirstCounter());
    for (auto each : reply->initOutcomes(submission.getEntries().size())) {
      write(each, {verdict, 0, seqnum{++last_seq}});
    }
    return client.receive(reply.done());
  }

  session client{"main", 10s};
  std::vector<message> output;
  std::vector<result<receipt>> results;
  std::uint64_t last_seq = 0;
};

TEST_CASE_FIXTURE(scripted_session, "entries are sent together, and again with the same counters") {
  connect();
  append();
  append();
  answer(sent());
  const std::uint64_t writer = sent().getWriter();
  client.disconnected("broken");
  append();
  connect();
  const auto again = sent();
  CHECK(again.getWriter() == writer);
  CHECK(again.getFirstCounter() == 0);
  CHECK(again.getEntries().size() == 3);
  answer(again);
  CHECK(results.size() == 3);
  CHECK_FALSE(client.busy());
}

TEST_CASE_FIXTURE(scripted_session, "a write that ran out of time is unknown only if it was sent") {
  connect();
  append();
  answer(sent());
  sent();
  client.disconnected("broken");
  connect(error{error_code::unavailable, "waiting for n2"});
  append();
  CHECK(client.take_output().empty());
  client.expire(instant{11s});
  CHECK(results.at(0).error().code == error_code::outcome_unknown);
  CHECK(results.at(1).error() == error{error_code::unavailable, "waiting for n2"});
}

TEST_CASE_FIXTURE(scripted_session,
                  "an expired writer's entry goes to a new writer, unless it may have applied") {
  connect();
  append();
  answer(sent());
  sent();
  client.disconnected("broken");
  connect();
  append();
  answer(sent(), wire::Verdict::UNKNOWN_WRITER);
  CHECK(results.at(0).error().code == error_code::outcome_unknown);
  answer(sent());
  answer(sent());
  CHECK(results.at(1).has_value());
}

TEST_CASE_FIXTURE(scripted_session,
                  "a color that has taken the name of a removed one gets a new writer") {
  connect();
  append();
  answer(sent());
  sent();
  client.disconnected("removed");
  append();
  connect({}, 2);
  CHECK(results.at(0).error().code == error_code::outcome_unknown);
  REQUIRE(sent().getEntries()[0].isEnroll());
  answer(output.front().as<wire::Submission>());
  answer(sent());
  CHECK(results.at(1).has_value());
}

TEST_CASE_FIXTURE(scripted_session,
                  "a reused name fails only the reads that the old color was sent") {
  std::vector<int> failed;
  const auto read = [&](int number) {
    client.read({.book = "b"}, {}, [&failed, number](auto&&) { failed.push_back(number); });
  };
  connect();
  read(1);
  client.take_output();
  client.disconnected("removed");
  read(2);
  connect({}, 2);
  CHECK(failed == std::vector{1});
  CHECK(client.take_output().at(0).as<wire::Queries>().getQueries().size() == 1);
}

TEST_CASE_FIXTURE(scripted_session, "a failed guard is named by its place") {
  connect();
  entry guarded = record_in("b");
  guarded.guards = {{"b", "first"}, {"b", "second"}};
  append(guarded);
  answer(sent());
  draft<wire::Outcomes> reply;
  reply->setWriter(sent().getWriter());
  write(reply->initOutcomes(1)[0], {wire::Verdict::GUARD_FAILED, 1, seqnum{9}});
  client.receive(reply.done());
  CHECK(results.at(0).error().guard == 1);
  CHECK(results.at(0).error().last == seqnum{9});
}

TEST_CASE_FIXTURE(scripted_session, "without space, appends are refused and trims go ahead") {
  connect(error{error_code::no_space, "full"});
  append();
  append({trim{"b", "", seqnum{5}}});
  answer(sent());
  CHECK(results.at(0).error().code == error_code::no_space);
  CHECK(sent().getEntries()[0].isTrim());
}

TEST_CASE_FIXTURE(scripted_session,
                  "an entry over a limit is refused at once, and one at it is not") {
  append(record_in("b", {}, std::string(limits::record_bytes, 'x')));
  CHECK(results.empty());
  append(record_in("b", {}, std::string(limits::record_bytes + 1, 'x')));
  append(record_in("b", std::vector<std::string>(limits::record_tags + 1, "t")));
  append(record_in("a/b"));
  append(record_in("b", {"\xff"}));
  REQUIRE(results.size() == 4);
  CHECK(results[0].error().code == error_code::too_large);
  CHECK(std::ranges::none_of(results, [](const auto& each) { return each.has_value(); }));
}

}  // namespace
}  // namespace quipu
