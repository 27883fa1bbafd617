#include <map>

#include <doctest/doctest.h>

#include "tests/simulation/store/store_story.hpp"

namespace quipu::simulation {

using stores::view_policy;

TEST_CASE("a view spares a node the replay, and its backup spares the others (Boki)") {
  for (const view_policy policy : {view_policy::local, view_policy::backed_up}) {
    store_story tale;
    tale.configure({.views = policy, .snapshot_every = 0});
    tale.append_unasked(stores::change_record("s", "k", one_more), 10'000);
    CHECK(tale.cost_of_reading(tale.n1, "k", R"({"n":10000})") == 10'000);
    tale.append_unasked(stores::change_record("s", "k", one_more), 5);
    CHECK(tale.cost_of_reading(tale.n1, "k", R"({"n":10005})") == 5);
    tale.wait(1s);
    if (policy == view_policy::backed_up) {
      // Its engine's cache is empty now, so the view can only come from a storage node.
      tale.n2.end(ending::power_cut);
      tale.n2.start();
      demand_whole(tale);
    }
    const std::uint64_t cost = tale.cost_of_reading(tale.n2, "k", R"({"n":10005})");
    CHECK((policy == view_policy::local ? cost == 10'005 : cost <= 5));
  }
}

TEST_CASE("without views, every read replays") {
  store_story tale;
  tale.configure({.views = view_policy::none, .snapshot_every = 0});
  tale.append_unasked(stores::change_record("s", "k", one_more), 100);
  CHECK(tale.cost_of_reading(tale.n1, "k", R"({"n":100})") == 100);
  CHECK(tale.cost_of_reading(tale.n1, "k", R"({"n":100})") == 100);
}

TEST_CASE("each result on a hot object costs one record, and a cold read starts from a snapshot") {
  store_story tale;
  constexpr std::size_t count = 3000;
  std::map<seqnum, std::string> results;
  std::size_t sent = 0;
  const std::function<void(node&)> send = [&](node& through) {
    session& log = tale.client_of(through).ask();
    log.advance(tale.around.events.now());
    if (sent++ < count) {
      stores::write(log, {"s", "hot", one_more}, [&](const result<stores::written>& done) {
        results[done.value().version] = done->value;
        send(through);
      });
    }
  };
  for (std::size_t in_flight = 0; in_flight < 300; ++in_flight) {
    send(in_flight % 2 == 0 ? tale.n1 : tale.n2);
  }
  tale.wait_until([&] { return results.size() == count; }, "all results");
  std::size_t rank = 0;
  CHECK(std::ranges::all_of(results, [&](const auto& each) {
    return each.second == fmt::format(R"({{"n":{}}})", ++rank);
  }));
  CHECK(store_story::count_at(tale.n1, "replayed") <= 2 * count);

  tale.wait(1s);
  tale.configure({.views = view_policy::none});
  CHECK(tale.cost_of_reading(tale.n3, "hot", R"({"n":3000})") < 64);
  CHECK(tale.get(tale.n3, "hot")->version == results.rbegin()->first);
}

TEST_CASE("records that no client half would write change nothing") {
  store_story tale;
  tale.configure({.history = 1s});
  const seqnum version = tale.put("k", "1");
  const std::string sound = stores::view_data({.through = max_seqnum});
  for (const std::string& data :
       {std::string{}, std::string{"\1p\0{", 4}, std::string{"\1j\0[7]", 6},
        std::string{"\1v\0junk", 7}, std::string{"\1c\0junk", 7}, sound}) {
    tale.append_unasked({"store:s", {stores::object_tag("k")}, data});
    tale.append_unasked({"store:s", {"c"}, data});
    tale.append_unasked({"store:s", {}, data});
  }
  CHECK(tale.get(tale.n2, "k")->version == version);
  tale.wait(20s);
  tale.restart_all();
  CHECK(tale.value_of("k") == "1");
  CHECK(tale.change(tale.n3, "k", {stores::change_kind::put, "2"},
                    stores::condition::version_is(version)));
}

}  // namespace quipu::simulation
