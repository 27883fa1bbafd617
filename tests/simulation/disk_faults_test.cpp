#include <doctest/doctest.h>

#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/story.hpp"

namespace quipu::simulation {
namespace {

using seqnums = story::seqnums;

constexpr std::string_view frame_magic = "QUIPUFR";

TEST_CASE("a power cut of every node under load takes no acknowledged record") {
  for (std::uint64_t change = 1; change <= 12; ++change) {
    story s;
    seqnums acknowledged;
    for (std::size_t count = 0; count < 60; ++count) {
      s.submit(s.new_client(s.around.nodes[count % 3]), s.record("a", 900),
               [&](const operation& done) {
                 acknowledged.push_back(std::get<receipt>(done.reply).seq);
               });
      s.wait(100us);
    }
    s.wait_until([&] { return !acknowledged.empty(); }, "an acknowledgement");
    for (node* each : s.around.installed()) {
      each->end_at_change(ending::power_cut, change);
    }
    s.wait_until(
        [&] {
          return !std::ranges::all_of(s.around.installed(), &node::running) || !s.clients_busy();
        },
        "the power to fail");
    for (node* each : s.around.installed()) {
      each->end(ending::power_cut);
    }
    s.finish();
    std::ranges::sort(acknowledged);
    CHECK(s.read(s.n2, "a") == acknowledged);
  }
}

/// Leaves the node killed between writing the record and syncing it, and says where it lies.
std::pair<std::string, std::size_t> kill_before_sync(story& s, const entry& torn) {
  client& writer = s.new_client(s.n1);
  s.await(s.submit(writer, s.record("b")));
  s.wait(500ms);
  s.n1.end_at_change(ending::kill, 2);
  s.submit(writer, torn);
  s.wait_until([&] { return !s.n1.running(); }, "the kill");
  for (const std::string& path : s.n1.storage.files.paths()) {
    if (const auto at = s.n1.storage.files.contents(path).find(data_of(torn));
        at != std::string::npos) {
      return {path, at - at % block_bytes};
    }
  }
  throw std::logic_error{"the record was not written"};
}

TEST_CASE("a node restarts unaided wherever its unsynced tail was cut or zeroed") {
  for (std::size_t kept = 0; kept < 1500; kept += 37) {
    CAPTURE(kept);
    story s{shape{.nodes = {node_roles{}}}};
    const seqnum before = s.append(s.n1);
    const auto [path, group] = kill_before_sync(s, s.record("a", 1000));
    std::string bytes = s.n1.storage.files.contents(path);
    const std::size_t size = bytes.size();
    bytes.resize(group + kept);
    bytes.resize(kept % 2 == 0 ? size : bytes.size());
    s.n1.storage.files.set_contents(path, bytes);
    s.finish();
    const seqnums found = s.read(s.n1, "a");
    CHECK(found.size() == 2);
    CHECK(found.front() == before);
  }
}

TEST_CASE("full disks refuse appends, still take a trim, and lose nothing") {
  story s;
  s.append(s.n1, "old");
  for (node* each : s.around.installed()) {
    each->storage.files.set_capacity(each->storage.files.used_bytes() + 512_KiB);
  }
  seqnums acknowledged;
  const operation* last = &s.ask(s.n1, s.record("a", 8_KiB));
  for (; last->failure() == nullptr; last = &s.ask(s.n1, s.record("a", 8_KiB))) {
    acknowledged.push_back(std::get<receipt>(last->reply).seq);
    s.wait(100ms);
  }
  CHECK(code_of(*last) == error_code::no_space);

  s.write(s.n2, {trim{"old", "", max_seqnum}});
  CHECK(s.read(s.n3, "old").empty());

  for (node* each : s.around.installed()) {
    each->storage.files.set_capacity(memory_file_system::unlimited);
  }
  demand_whole(s);
  acknowledged.push_back(s.append(s.n1));
  s.n1.end(ending::power_cut);
  s.finish();
  CHECK(s.read(s.n1, "a") == acknowledged);
}

TEST_CASE("a node with flipped bits may lead, serves no bad bytes, and is repaired") {
  story s{{}, [] {
            tuning uncached = brisk_tuning();
            uncached.record_cache_bytes = 1;
            return uncached;
          }()};
  const std::array sent{s.record("a"), s.record("a"), s.record("a")};
  const seqnums written{s.write(s.n1, sent[0]), s.write(s.n2, sent[1]), s.write(s.n3, sent[2])};
  node& favourite = s.sequencer(1);
  REQUIRE(story::damage(favourite, payload_mark) == 3);

  s.command(s.n1, "swap", {{"color", "main"}, {"to", favourite.name}}).value();
  CHECK(s.read(favourite, "a") == written);
  const auto is_back = [&](const entry& each) { return story::holds(favourite, data_of(each)); };
  s.wait_until([&] { return std::ranges::all_of(sent, is_back); }, "the repair");
  s.finish();
}

/// Commits a record on n1 and n2 alone, and leaves all three down.
seqnum commit_on_two(story& s) {
  s.n3.end(ending::kill);
  s.wait_for_term_without(s.n3);
  const seqnum committed = s.append(s.n1);
  s.n1.end(ending::kill);
  s.n2.end(ending::kill);
  return committed;
}

TEST_CASE("when one of two copies is damaged, the cluster waits for the other and says so") {
  story s;
  const seqnum committed = commit_on_two(s);
  REQUIRE(story::damage(s.n2, frame_magic) > 0);
  s.n2.start();
  s.n3.start();

  CHECK(code_of(s.ask(s.n3, query{"a"}, 3s)) == error_code::unavailable);
  CHECK(s.waiting_for(s.n2).starts_with("n1, to prove how term"));
  CHECK(s.waiting_for(s.n3).starts_with("n1, to prove how term"));

  s.finish();
  CHECK(s.read(s.n3, "a") == seqnums{committed});
}

TEST_CASE("when one of two copies is wiped, no term begins until the other is back") {
  story s;
  const seqnum committed = commit_on_two(s);
  const std::size_t terms = s.wire.terms_begun();
  s.n2.wipe();
  s.n2.start();
  s.n3.start();

  CHECK(code_of(s.ask(s.n3, s.record("a"), 3s)) == error_code::unavailable);
  CHECK(s.wire.terms_begun() == terms);
  CHECK(s.waiting_for(s.n3).find("n1") != std::string::npos);

  s.finish();
  CHECK(s.read(s.n2, "a") == seqnums{committed});
}

TEST_CASE("the term moves away from a node whose syncs hang while its heartbeats go on") {
  story s;
  node& stuck = s.sequencer(0);
  node& other = s.sequencer(1);
  stuck.set_stall(stall::writes);

  s.append(other);
  CHECK(s.placed().find(stuck.id) == nullptr);
  CHECK(s.command(other, "status")->at("nodes").at(stuck.index).at("disk") == "stalled");

  stuck.set_stall(stall::none);
  s.finish();
}

TEST_CASE("a node that is replaced after reclaiming gets every live record and no void one") {
  story s;
  const seqnum first = s.append(s.n1, "old");
  entry loser = s.record("a");
  loser.guards = {{"old", "", no_seqnum}};
  REQUIRE(code_of(s.ask(s.n2, loser)) == error_code::condition_failed);
  const entry kept = s.record("a");
  const seqnums live{s.write(s.n1, kept), s.append(s.n3)};
  // The guard would hold now, so a replay without the dropped batches would accept the loser.
  s.write(s.n1, {trim{"old", "", after(first)}});
  s.wait_until([&] { return s.reached.runs().at("a batch is dropped") > 0; }, "reclaiming");
  s.wait(2s);

  s.n3.end(ending::kill);
  s.n3.wipe();
  s.finish();
  CHECK(s.reached.runs().at("an index is copied") == 1);
  CHECK(story::holds(s.n3, data_of(kept)));
  CHECK(s.read(s.n3, "a") == live);
}

}  // namespace
}  // namespace quipu::simulation
