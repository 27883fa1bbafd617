#include <doctest/doctest.h>

#include "tests/simulation/store/store_story.hpp"

namespace quipu::simulation {
namespace {

std::uint64_t disk_changes(store_story& tale) {
  return tale.n1.storage.changes() + tale.n2.storage.changes() + tale.n3.storage.changes();
}

bool is_stored(store_story& tale, std::string_view text) {
  return story::holds(tale.n1, text) || story::holds(tale.n2, text) || story::holds(tale.n3, text);
}

}  // namespace

TEST_CASE("compaction changes no version, and reads below its horizon fail clearly") {
  store_story tale;
  tale.configure({.history = 1s});
  const seqnum replaced = tale.put("a/put", "1");
  const seqnum put = tale.put("a/put", "2");
  tale.put("a/gone", "3");
  tale.remove("a/gone");
  tale.change(tale.n1, "a/patched", one_more).value();
  const stores::written patched = tale.change(tale.n1, "a/patched", one_more).value();
  CHECK(code_name(tale.change(tale.n1, "a/put", one_more)) == "refused");
  CHECK(tale.get(tale.n2, "a/put", {replaced})->value == "1");
  CHECK(!tale.get(tale.n3, "a/gone")->exists());

  tale.wait(20s);
  // The views of n3 are from before the compaction, and those of n2 will be lost.
  tale.n2.end(ending::power_cut);
  tale.n2.start();
  for (node* each : {&tale.n2, &tale.n3}) {
    CHECK(tale.get(*each, "a/put")->version == put);
    const stores::object found = tale.get(*each, "a/patched").value();
    CHECK(std::tie(found.version, found.time, found.value) ==
          std::tie(patched.version, patched.time, patched.value));
    CHECK(code_name(tale.get(*each, "a/put", {replaced})) == "trimmed");
    CHECK(code_name(tale.get(*each, "a/put", {.time = patched.time - 1s})) == "trimmed");
  }
  CHECK(tale.change(tale.n3, "a/gone", one_more, stores::condition::version_is(no_seqnum)));
  CHECK(
      tale.change(tale.n3, "a/patched", one_more, stores::condition::version_is(patched.version)));
}

TEST_CASE("a view from before an object was deleted and collected does not bring it back") {
  store_story tale;
  tale.configure({.history = 1s});
  tale.change(tale.n3, "k", one_more).value();
  tale.remove("k");
  tale.wait(20s);
  CHECK(!tale.get(tale.n3, "k")->exists());
  CHECK(tale.change(tale.n3, "k", one_more)->value == R"({"n":1})");
}

TEST_CASE("a snapshot that lands late does not bring a deleted object back") {
  store_story tale;
  tale.configure({.history = 1s});
  const seqnum version = tale.put("k", "1");
  tale.remove("k");
  tale.wait(1500ms);
  const stores::view old{
      .through = version, .changed = version, .value = std::make_shared<const std::string>("1")};
  tale.append_unasked({"store:s", {stores::object_tag("k")}, stores::view_data(old)});
  for (int second = 0; second < 12; ++second) {
    tale.wait(1s);
    CHECK(!tale.get(tale.n3, "k")->exists());
  }
}

TEST_CASE("the disks come to hold only live objects, and then an idle store writes nothing") {
  store_story tale;
  tale.configure({.history = 1s});
  const auto padded = [](std::string text) { return '"' + text.append(4000, ' ') + '"'; };
  for (int round = 0; round < 40; ++round) {
    tale.put("kept", padded("replaced"));
    tale.put("x/" + std::to_string(round), padded("deleted"));
    tale.remove("x/" + std::to_string(round));
    tale.change(tale.n1, "merged", {stores::change_kind::merge_patch, padded("overwritten"), true})
        .value();
  }
  tale.change(tale.n1, "merged", {stores::change_kind::merge_patch, "7"}).value();
  tale.put("kept", "8");
  // Segments are reclaimed once later ones have been opened.
  for (int round = 0; round < 40; ++round) {
    tale.put("filler", padded(""));
  }
  CHECK(is_stored(tale, "overwritten"));
  tale.wait(30s);
  const std::uint64_t at_rest = disk_changes(tale);
  tale.wait(30s);
  CHECK(disk_changes(tale) == at_rest);
  for (const node* each : {&tale.n1, &tale.n2, &tale.n3}) {
    CHECK(store_story::count_at(*each, "uncompacted_stores") == 0);
  }
  tale.configure({.views = stores::view_policy::none});
  CHECK(tale.cost_of_reading(tale.n3, "merged", "7") == 0);
  CHECK(tale.value_of("kept") == "8");
  CHECK(tale.around.meters.journal_bytes.Value() < 40 * 4000 * 2);
}

TEST_CASE("full disks take deletions and a shorter history, and compaction gives space back") {
  store_story tale;
  const stores::change bulky{stores::change_kind::put, '"' + std::string(8_KiB, 'x') + '"'};
  tale.change(tale.n1, "patched", one_more).value();
  for (node* each : tale.around.installed()) {
    each->storage.files.set_capacity(each->storage.files.used_bytes() + 1_MiB);
  }
  int count = 0;
  result<stores::written> last;
  while ((last = tale.change(tale.n1, std::to_string(count), bulky))) {
    ++count;
    tale.wait(100ms);
  }
  REQUIRE(code_name(last) == "no_space");

  tale.configure({.history = 1s});
  const stores::condition exists{.match = stores::version_set{.any = true}};
  for (int key = 0; key < count; ++key) {
    REQUIRE(code_name(tale.change(tale.n1, std::to_string(key), {stores::change_kind::remove},
                                  key % 2 == 0 ? exists : stores::condition{})) == "none");
  }
  tale.wait(30s);
  CHECK(code_name(tale.change(tale.n1, "0", bulky)) == "none");
  CHECK(tale.value_of("patched") == R"({"n":1})");
}

TEST_CASE("a watcher outlasts the history, and is told if it may have missed a version") {
  store_story tale;
  tale.configure({.history = 1s});
  const seqnum first = tale.put("k", "1");
  const seqnum second = tale.put("k", "2");
  tale.wait(10s);
  CHECK(code_name(tale.versions("k", first)) == "trimmed");
  CHECK(tale.versions("k", no_seqnum)->versions.at(0).version == second);
  tale.around.events.in(8s, [&] {
    session& log = tale.client_of(tale.n1).ask();
    log.advance(tale.around.events.now());
    stores::write(log, {"s", "k", {stores::change_kind::remove}}, [](const auto&) {});
  });
  const auto news = tale.versions("k", second, 20s).value().versions;
  REQUIRE(news.size() == 1);
  CHECK(!news[0].exists());
}

TEST_CASE("objects arrive whole on a node that replaces one after a compaction") {
  store_story tale;
  tale.configure({.history = 1s});
  tale.append_unasked(stores::change_record("s", "k", one_more), 50);
  CHECK(!tale.change(tale.n1, "k", {stores::change_kind::put, "0"},
                     stores::condition::version_is(no_seqnum)));
  tale.wait(20s);
  tale.n3.end(ending::power_cut);
  tale.n3.wipe();
  tale.n3.start();
  demand_whole(tale);
  CHECK(tale.get(tale.n3, "k").value().value == R"({"n":50})");
}

}  // namespace quipu::simulation
