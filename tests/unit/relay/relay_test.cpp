#include <algorithm>
#include <span>

#include <doctest/doctest.h>

#include "actors/relay/brokers.hpp"
#include "actors/relay/cargo.hpp"
#include "messages/relay/books.hpp"
#include "messages/relay/turns.hpp"
#include "messages/validation.hpp"

namespace quipu::relay {
namespace {

using records = std::vector<new_record>;
using names = std::vector<std::string>;

cluster_routes three_deep() {
  cluster_routes routes{.highest_color = color_id{8}};
  const auto add = [&](const char* name, std::uint32_t id, names lineage) {
    routes.colors[name] = {.color = color_id{id}, .lineage = std::move(lineage)};
  };
  add("main", 1, {"root"});
  add("west", 2, {"root", "w"});
  add("w1-old", 3, {"root", "w", "w1"});
  add("w1-a", 4, {"root", "w", "w1"});
  add("w1-b", 5, {"root", "w", "w1"});
  add("w2", 6, {"root", "w", "w2"});
  add("e1", 7, {"root", "e", "e1"});
  return routes;
}

std::string broker_of(const cluster_routes& routes, const names& colors) {
  return choose_way(routes, colors).value().broker_name;
}

error_code refusal_of(entry request) {
  const auto append = split(std::move(request));
  return append ? error_code{} : append.error().code;
}

const itinerary two_targets{{}, "main", color_id{1}, {color_id{2}, color_id{3}}};

/// The broker's records for the first target, as its relay reads them.
std::vector<record> lane_of(const std::vector<records>& appends) {
  std::vector<record> lane;
  seqnum seq{};
  for (const records& each : appends) {
    const entry logged = brokered(split({each}).value(), two_targets);
    REQUIRE(check(logged));
    for (const new_record& one : std::get<records>(logged.action)) {
      seq = after(seq);
      if (one.tags.front() == lane_tag(color_id{2})) {
        lane.push_back({.seq = seq, .data = one.data});
      }
    }
  }
  return lane;
}

cargo cargo_of(std::span<const record> lane) {
  cargo packed;
  std::ranges::for_each(lane, [&](const record& each) { packed.add(each); });
  return packed;
}

TEST_CASE("the broker is the oldest color of the nearest tree node above all targets") {
  cluster_routes routes = three_deep();
  CHECK(broker_of(routes, {"w1-a", "w1-b"}) == "w1-old");
  CHECK(broker_of(routes, {"w1-a", "w2"}) == "west");
  CHECK(broker_of(routes, {"w2", "west"}) == "west");
  CHECK(broker_of(routes, {"w1-a", "w1-b", "e1"}) == "main");

  routes.colors["w1-old"].closing = routes.colors["west"].closing = true;
  CHECK(broker_of(routes, {"w1-b", "w1-a"}) == "w1-a");
  CHECK(broker_of(routes, {"w1-a", "w2"}) == "main");
}

TEST_CASE("an append is not planned for a target that is unknown, closing or full") {
  cluster_routes routes = three_deep();
  routes.colors["west"].closing = true;
  routes.colors["w2"].obstacle = error{error_code::no_space, "full"};
  CHECK(choose_way(routes, names{"main", "teal"}).error().code == error_code::absent);
  CHECK(choose_way(routes, names{"main", "west"}).error().code == error_code::absent);
  CHECK(choose_way(routes, names{"main", "w2"}).error().code == error_code::no_space);
  CHECK(choose_way(routes, names{"main", "e1"}));
}

TEST_CASE("a color that a node has not heard of yet is not gone") {
  CHECK(!is_gone(three_deep(), color_id{7}));
  CHECK(is_gone(three_deep(), color_id{8}));
  CHECK(!is_gone(three_deep(), color_id{9}));
}

TEST_CASE("an append is split by color, and each record's place is kept") {
  CHECK(!spans_colors({records{{"a"}, {"b@main"}}}));
  const entry request{records{{"a@red"}, {"b"}, {"c@red"}}};
  CHECK(spans_colors(request));
  const auto parts = split(request).value().parts;
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].color == "red");
  CHECK(parts[0].records[1].book == "c");
  CHECK(parts[0].places == std::vector<std::size_t>{0, 2});
  CHECK(parts[1].color == "main");
}

TEST_CASE("what a target or the broker could not accept is refused at once") {
  const records two{{"a@red"}, {"b"}};
  const new_record large{"a@red", {}, std::string(limits::record_bytes, 'x')};
  records many(part_records + 1, {"a@red"});
  many.push_back({"b"});
  CHECK(refusal_of({two, {{"b"}}}) == error_code::invalid);
  CHECK(refusal_of({two, {}, log_time{}}) == error_code::invalid);
  CHECK(refusal_of({records{{"a@red"}, {"store:b"}}}) == error_code::invalid);
  CHECK(refusal_of({records{{"a@red"}, {"b", {""}}}}) == error_code::invalid);
  CHECK(refusal_of({records{{"a@red"}, {"b", {}, large.data + 'x'}}}) == error_code::too_large);
  CHECK(refusal_of({records{large, large, large, {"b", {}, large.data}}}) == error_code::too_large);
  CHECK(refusal_of({many}) == error_code::too_large);
}

TEST_CASE("the largest appends that are let in fit both the broker and the target") {
  const auto largest = [](new_record each) {
    records all(std::min(limits::entry_records,
                         2 * limits::entry_bytes /
                             (each.data.size() + each.tags.size() * limits::tag_bytes + 1)),
                each);
    all.back().book = "b";
    std::size_t fits = 2;
    for (std::size_t step = all.size() / 2; step > 0; step /= 2) {
      fits += split({records{all.end() - std::min(fits + step, all.size()), all.end()}}) ? step : 0;
    }
    return records{all.end() - fits, all.end()};
  };
  for (const new_record& each :
       {new_record{"a@red"}, new_record{"a@red", {}, std::string(2001, 'x')},
        new_record{"a@red", names(limits::record_tags, std::string(limits::tag_bytes, 't'))},
        new_record{"a@red", {}, std::string(limits::record_bytes, 'x')}}) {
    const records append = largest(each);
    auto load = cargo_of(lane_of({append})).take(manifests_book(color_id{1}, color_id{2}));
    CHECK(load.records.size() == append.size());
    const std::string cursors = cursors_book(color_id{1}, color_id{2});
    load.records.push_back({cursors, {}, encode_cursor(load.through)});
    CHECK(check(entry{load.records, {{cursors}}}));
  }
}

TEST_CASE("appends that differ in anything have different fingerprints") {
  std::set<std::uint64_t> prints;
  const std::vector<records> appends{{{"a@red"}, {"b"}, {"a@red"}},
                                     {{"a@red"}, {"a@red"}, {"b"}},
                                     {{"a@red"}, {"b@blue"}, {"a@red"}},
                                     {{"a@red"}, {"b", {"t"}}, {"a@red"}},
                                     {{"a@red"}, {"b", {}, "t"}, {"a@red"}}};
  for (const records& each : appends) {
    prints.insert(fingerprint_of(split({each}).value()));
  }
  CHECK(prints.size() == appends.size());
}

TEST_CASE("many parts share an entry, and one that is not whole yet waits for the next") {
  const records append{{"a@red", {"t"}, "one"}, {"b"}, {"a@red", {}, "two"}};
  const auto lane = lane_of({append, append, append});
  cargo packed = cargo_of(std::span{lane}.first(5));
  const auto load = packed.take("manifests");
  REQUIRE(load.records.size() == 5);
  CHECK(load.records[3].tags == names{"t"});
  CHECK(load.through == seqnum{6});
  const auto listed = parts_listed_in({.seq = seqnum{100}, .data = load.records[0].data});
  REQUIRE(listed.size() == 2);
  CHECK(listed[1].id == seqnum{4});
  CHECK(listed[1].landed == seqnum{103});

  packed.add(lane[5]);
  CHECK(packed.take("manifests").records.size() == 3);
}

TEST_CASE("records that make up no acceptable part are passed over") {
  const std::vector<record> lane{{.seq = seqnum{1}, .data = "not a record"},
                                 {.seq = seqnum{2}, .data = encode({"cut-short"}, 3, {})},
                                 {.seq = seqnum{3}, .data = encode({"good"}, 0, {})},
                                 {.seq = seqnum{4}, .data = encode({"bad name"}, 0, {})},
                                 {.seq = seqnum{5}, .data = encode({"unfinished"}, 1, {})}};
  cargo packed = cargo_of(lane);
  packed.reach(seqnum{5});
  const auto load = packed.take("manifests");
  REQUIRE(load.records.size() == 2);
  CHECK(load.records[1].book == "good");
  CHECK(load.through == seqnum{5});
}

struct writer_turns : turns {
  void ready(number append, std::uint32_t broker) {
    await_turn(append, color_id{broker}, [this, append] { gone += std::to_string(raw(append)); });
  }

  std::string gone;
};

TEST_CASE("an append waits only for earlier ones that reach one of its colors another way") {
  writer_turns order;
  const auto first = order.join({"a", "b"});
  const auto second = order.join({"a", "c"});
  const auto third = order.join({"a", "d"});
  order.ready(second, 1);
  order.ready(third, 2);
  order.ready(order.join({"e", "f"}), 2);
  CHECK(order.gone == "4");
  order.ready(first, 1);
  CHECK(order.gone == "412");
  order.leave(first, "a");
  CHECK(order.gone == "412");
  order.leave(second, "a");
  CHECK(order.gone == "4123");
}

TEST_CASE("appends that a broker turns away keep their order at the next") {
  writer_turns order;
  const auto first = order.join({"a", "b"});
  const auto second = order.join({"a", "b"});
  order.ready(first, 1);
  order.ready(second, 1);
  order.ready(order.join({"a", "b"}), 2);
  order.step_back(first);
  order.step_back(second);
  order.ready(second, 2);
  CHECK(order.gone == "12");
  order.ready(first, 2);
  CHECK(order.gone == "12123");
}

}  // namespace
}  // namespace quipu::relay
