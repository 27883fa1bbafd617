#include <doctest/doctest.h>

#include "tests/simulation/story.hpp"

namespace quipu::simulation {
namespace {

using seqnums = story::seqnums;

std::uint64_t open_reads(const node& host) {
  const auto state = host.actors().at({host.id, role_kind::engine, color_id{1}})->inspect();
  return state.at("open_reads").to_number<std::uint64_t>();
}

TEST_CASE("a thousand subscribers that stop reading cost a page each, and hold up nobody") {
  story s;
  std::vector<client*> stalled;
  while (stalled.size() < 1000) {
    stalled.push_back(&s.new_client(s.n1, {.patience = 10s}));
    s.submit(*stalled.back(), query{.book = "a", .wait = 5s});
    s.wait(50us);
  }
  s.wait_until([&] { return open_reads(s.n1) == stalled.size(); }, "the subscriptions");
  std::ranges::for_each(stalled, [](client* each) { each->set_reading(false); });

  for (seqnum next{}; next < make_seqnum(s.placed().term, 40);) {
    const operation& follower = s.begin(s.n1, query{.book = "a", .from = next, .wait = 5s});
    const seqnum written = s.append(s.n2);
    CHECK(seqnums_in(s.await(follower)) == seqnums{written});
    next = after(written);
  }
  CHECK(open_reads(s.n1) == 0);
  CHECK(
      std::ranges::all_of(stalled, [](const client* each) { return each->unread_bytes() < 256; }));

  std::ranges::for_each(stalled, [](client* each) { each->set_reading(true); });
  s.finish();
}

TEST_CASE("a client that asks for much and stops reading is sent no more than its credit") {
  story s;
  s.write(s.n1, s.record("a", 256_KiB));
  client& greedy = s.new_client(s.n1);
  s.await(s.submit(greedy, query{"b"}));
  greedy.set_reading(false);
  for (int count = 0; count < 64; ++count) {
    s.submit(greedy, query{"a"});
  }
  s.wait(1s);
  CHECK(greedy.unread_bytes() <= limits::page_credit_bytes + limits::page_bytes);
  CHECK(open_reads(s.n1) > 32);
  CHECK(s.read(s.n1, "a").size() == 1);

  greedy.set_reading(true);
  s.wait_until([&] { return open_reads(s.n1) == 0; }, "the rest of the pages");
  s.finish();
}

TEST_CASE("a reader that a trim has overtaken is told of the gap") {
  story s;
  const seqnums written{s.append(s.n1), s.append(s.n1), s.append(s.n1)};
  const page first = std::get<page>(s.ask(s.n2, query{.book = "a", .limit = 1}).reply);
  s.write(s.n1, {trim{"a", "", written[2]}});

  CHECK(code_of(s.ask(s.n2, query{.book = "a", .from = first.next})) == error_code::trimmed);
  CHECK(s.read(s.n2, "a") == seqnums{written[2]});
  s.finish();
}

TEST_CASE("one byte over the limit is refused at once; records at it reach a replica that lags") {
  story s{{}, tuning{.segment_bytes = 4_MiB, .reserve_bytes = 4_MiB}};
  CHECK(code_of(s.begin(s.n1, s.record("a", limits::record_bytes + 1))) == error_code::too_large);

  s.n3.disk_lag = 100ms;
  s.around.links.set_lag(s.n1, s.n3, 100ms);
  client& writer = s.new_client(s.n1);
  std::vector<const operation*> appends;
  while (appends.size() < 20) {
    appends.push_back(&s.submit(writer, s.record("big", limits::record_bytes)));
  }
  for (const operation* each : appends) {
    CHECK(s.await(*each).failure() == nullptr);
    CHECK(s.n3.storage.has_ever_synced(*id_of(data_of(std::get<entry>(each->request)))));
  }
  CHECK(s.read(s.n3, "big").size() == 1);
  s.finish();
}

TEST_CASE("awkward names are refused or kept apart, also on a node that is restored") {
  story s;
  const std::string longest(limits::name_bytes, 'a');
  for (const std::string& name : {std::string{"a/b"}, std::string{}, longest + "a"}) {
    CAPTURE(name);
    CHECK(code_of(s.ask(s.n1, s.record(name))) == error_code::invalid);
  }
  std::map<std::string, seqnum> books;
  for (const std::string& name : {std::string{"a"}, std::string{"A"}, std::string{".."}, longest}) {
    books[name] = s.append(s.n1, name);
  }

  s.n2.end(ending::kill);
  s.n2.wipe();
  s.finish();
  for (const auto& [name, seq] : books) {
    CHECK(s.read(s.n2, name) == seqnums{seq});
  }
}

}  // namespace
}  // namespace quipu::simulation
