#include <atomic>
#include <future>

#include <doctest/doctest.h>

#include "clients/cli/local_cluster.hpp"
#include "clients/cpp/call.hpp"
#include "clients/cpp/context.hpp"
#include "clients/cpp/endpoint.hpp"
#include "clients/cpp/silence_watch.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

struct no_server {
  std::unique_ptr<scratch_folder> free_ports = scratch_folder::create(1).value();
  std::string url = "http://127.0.0.1:" + std::to_string(free_ports->shape().port);
  std::optional<client> lone{client::connect(url, {1h, 0s}).value()};
};

TEST_CASE("URLs are a list of http://host:port") {
  const auto parsed = parse_endpoints("http://127.0.0.1:7400/, http://[::1]:7401").value();
  REQUIRE(parsed.size() == 2);
  CHECK(parsed[0].port == "7400");
  CHECK(parsed[1].host == "::1");
  for (const std::string bad : {"", "127.0.0.1:7400", "https://a:1", "http://a", "http://a:99999",
                                "http://a:1/v1", "http://me@a:1", "http://a:1,"}) {
    CHECK_MESSAGE(!parse_endpoints(bad), bad);
  }
}

TEST_CASE("an entry goes to the one color that its books name") {
  entry request{std::vector<new_record>{{"a@red"}, {"b@red"}}, {{"c@red"}}};
  CHECK(take_color(request) == "red");
  CHECK(request.guards[0].book == "c");

  entry mixed{std::vector<new_record>{{"a@red"}}, {{"a"}}};
  CHECK(!take_color(mixed));
}

TEST_CASE("a silent node is probed, and left if it stays silent") {
  const auto ticks_until = [](silence_watch& watch, silence_watch::verdict wanted, bool urgent) {
    int ticks = 1;
    for (; watch.tick(urgent) != wanted; ++ticks) {
    }
    return ticks;
  };
  using enum silence_watch::verdict;
  silence_watch watch{true};
  const int to_probe = ticks_until(watch, probe, true);
  const int to_leave = ticks_until(watch, leave, true);
  CHECK((to_probe + to_leave) * silence_watch::tick_period < 500ms);

  watch.restart();
  CHECK(ticks_until(watch, leave, true) == to_probe + 2 * to_leave);
  watch.heard();
  CHECK(ticks_until(watch, probe, false) > to_probe);
  CHECK(ticks_until(watch, leave, false) == to_leave);

  silence_watch only_node{false};
  CHECK(ticks_until(only_node, leave, true) * silence_watch::tick_period > 10s);
}

TEST_CASE_FIXTURE(no_server, "with no node listening, failures name the URL") {
  const auto refused = client::connect(url, {.connect_timeout = 200ms});
  REQUIRE(!refused);
  CHECK(refused.error().code == error_code::unavailable);

  const auto appended = client::connect(url, {500ms, 0s})->append("book", "data");
  REQUIRE(!appended);
  CHECK(appended.error().code == error_code::unavailable);
  CHECK(appended.error().message.find(url) != std::string::npos);
}

TEST_CASE_FIXTURE(no_server, "destroying the client completes every callback") {
  std::atomic<int> failed = 0;
  const auto count = [&](const auto& outcome) { failed += outcome ? 0 : 1; };
  for (int index = 0; index < 1000; ++index) {
    lone->append("book", "data", {}, count);
    lone->read({"book@red"}, count);
    lone->command("status", "{}", count);
  }
  const auto following = lone->subscribe("book", {}, {}, count);
  context survivor{*lone};
  lone.reset();
  CHECK(failed == 3001);
  CHECK(survivor.append("book", "data").error().code == error_code::unavailable);
}

TEST_CASE_FIXTURE(no_server, "a callback may destroy its own client") {
  std::promise<error_code> outcome;
  lone->append("book", "data", {}, [&](auto done) { outcome.set_value(done.error().code); });
  std::promise<void> posted;
  lone->post([&] {
    posted.get_future().wait();
    lone.reset();
  });
  posted.set_value();
  CHECK(outcome.get_future().get() == error_code::unavailable);
}

TEST_CASE_FIXTURE(no_server, "a blocking call from a callback fails rather than hangs") {
  std::promise<error> outcome;
  lone->post([&] { outcome.set_value(lone->check_tail("book").error()); });
  CHECK(outcome.get_future().get().message.starts_with("a blocking call"));
  lone.reset();
}

TEST_CASE_FIXTURE(no_server, "a fast caller is slowed down, not refused") {
  constexpr int beyond_backlog = 200;
  std::atomic<int> sent = 0;
  std::atomic<int> overloaded = 0;
  context caller{*lone};
  std::thread flood{[&] {
    for (; sent < beyond_backlog; ++sent) {
      caller.append("book", std::string(1'000'000, 'x'), {}, [&](const result<receipt>& done) {
        overloaded += done.error().code == error_code::overloaded ? 1 : 0;
      });
    }
  }};
  std::this_thread::sleep_for(500ms);
  CHECK(sent < beyond_backlog / 4);
  lone.reset();
  flood.join();
  CHECK(overloaded == 0);
}

TEST_CASE_FIXTURE(no_server, "a child starts at its parent's position, and hands its own back") {
  const auto at = [](std::uint64_t seq) { return ticket{cluster_id{1}, color_id{1}, seqnum{seq}}; };
  context parent{*lone, at(5)};
  context child = context::from_text(*lone, parent.child().text()).value();
  CHECK(child.position() == at(5));
  REQUIRE(child.join(at(9).text()));
  CHECK(parent.position() == at(5));
  REQUIRE(parent.join(child));
  CHECK(parent.position() == at(9));
  CHECK(!parent.join(ticket{cluster_id{2}, color_id{1}, seqnum{1}}.text()));
  CHECK(!context::from_text(*lone, "nonsense"));
}

}  // namespace
}  // namespace quipu
