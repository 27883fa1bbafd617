#include "actors/keeper/thinning.hpp"
#include "tests/unit/storage/keeper_rig.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

constexpr node_id second{2};
constexpr node_id third{3};
const lane first_lane = key_at(1).lane;

mark through_batch(std::uint32_t number) {
  return {.term = term_id{1}, .cut = number, .progress = {number}};
}

TEST_CASE_FIXTURE(keeper_rig, "only what is dead, below the floor and indexed is dropped") {
  add_batches(*log, key_at(1), 50);
  for (std::uint32_t number = 1; number <= 50; ++number) {
    store(*log, frame_for(cut_at(number)));
  }
  std::erase_if(manifest, [](const auto& each) { return each.first.number % 2 == 0; });
  indexed = through_batch(40);
  const auto check_dropped = [&](std::uint32_t batches, std::uint32_t cuts) {
    for (std::uint32_t number = 1; number <= 50; ++number) {
      CAPTURE(number);
      const bool dropped = number % 2 == 0 && number <= batches;
      REQUIRE(has_whole(key_at(number)) == !dropped);
      REQUIRE(forgotten.contains(key_at(number)) == dropped);
      REQUIRE(has(cut_at(number)) == (number >= cuts));
    }
  };
  run_for(5s);
  check_dropped(0, 0);
  duties.floor = through_batch(20);
  run_for(5s);
  check_dropped(20, 20);
  duties.floor = through_batch(46);
  run_for(5s);
  check_dropped(40, 46);
  indexed = through_batch(50);
  run_for(30s);
  check_dropped(46, 46);
}

TEST_CASE_FIXTURE(keeper_rig, "a walk takes more frames than one step lists") {
  for (std::uint32_t number = 1; number <= 2500; ++number) {
    store(*log, frame_for(cut_at(number)));
  }
  add_batches(*log, key_at(1, 2), 1);
  duties.floor = indexed;
  duties.indexed_term = term_id{2};
  run_for(1s);
  CHECK(listing().size() == 1);
  CHECK(reported_whole(key_at(1, 2).lane) == true);
}

TEST_CASE_FIXTURE(keeper_rig, "thinning returns the space around long-lived records") {
  add_batches(*log, key_at(1), 200);
  duties.floor = through_batch(199);
  duties.indexed_term = term_id{1};
  run_for(5s);
  for (auto& [key, live] : manifest) {
    live = key.number == 1 ? 0b0111'1111 : 0b0100'0010;
  }
  ++duties.deaths;
  run_for(5s);
  CHECK(has_whole(key_at(1)));
  CHECK(has_whole(key_at(200)));
  CHECK(must(log->usage()) <= 2 * 200 * 2 * body_bytes + 3 * test_segment_bytes);
  manifest[key_at(2)] = 0b0100'0000;
  ++duties.deaths;
  run_for(5s);
  for (const auto& key : {key_at(2), key_at(199)}) {
    const batch_records records{frame_in(key.lane, must(log->read(key)))};
    CHECK(records.at(6)->body == body_of(key, 6));
    CHECK(view_of(records.at(6)->head.getBook()) == "book");
    CHECK_FALSE(records.at(0));
  }
  CHECK(reported_whole(first_lane) == true);
}

TEST_CASE_FIXTURE(keeper_rig, "steady appends with retention level off") {
  constexpr std::uint32_t kept = 100;
  for (std::uint32_t last = 10; last <= 1000; last += 10) {
    add_batches(*log, key_at(last - 9), 10);
    std::erase_if(manifest, [&](const auto& each) { return each.first.number + kept <= last; });
    duties.floor = indexed = through_batch(last);
    ++duties.deaths;
    run_for(100ms);
    REQUIRE(must(log->usage()) <=
            2 * kept * batch_records_count * body_bytes + 3 * test_segment_bytes);
  }
}

TEST_CASE_FIXTURE(keeper_rig, "holdings follow the indexed term, and say which lanes are whole") {
  add_batches(*log, key_at(1), 40);
  add_batches(*log, key_at(1, 2, 0), 3);
  add_batches(*log, key_at(1, 2, 1), 3);
  add_batches(*log, key_at(1, 2, 2), 1);
  manifest[key_at(4, 2, 1)] = all_live;
  store(*log, thinned(frame_for(key_at(1, 2, 2)), {key_at(1, 2, 2), body_bytes, "\x01"}));
  duties.indexed_term = term_id{1};
  run_for(1s);
  CHECK(report().getThroughTerm() == 1);
  CHECK(report().getLanes().size() == 1);
  requests = 0;
  duties.indexed_term = term_id{2};
  run_for(1ms);
  CHECK(requests == 1);
  CHECK(report().getThroughTerm() == 2);
  CHECK(reported_whole(first_lane) == true);
  CHECK(reported_whole(key_at(1, 2, 0).lane) == true);
  CHECK(reported_whole(key_at(1, 2, 1).lane) == false);
  CHECK(reported_whole(key_at(1, 2, 2).lane) == false);
}

TEST_CASE_FIXTURE(keeper_rig, "a silent index is passed over, and the next trusted for less") {
  add_batches(*log, key_at(1), 2);
  add_batches(*log, key_at(1, 2), 2);
  duties.indexed_term = term_id{2};
  indexed = {.term = term_id{2}, .progress = {1}};
  silent = {node_id{1}};
  run_for(2s);
  CHECK(report().getThroughTerm() == 1);
  indexed = {.term = term_id{3}};
  run_for(30s);
  CHECK(report().getThroughTerm() == 2);
}

TEST_CASE_FIXTURE(keeper_rig, "wanted lanes are fetched from whichever source has each batch") {
  add_batches(*peers[second].log, key_at(1), 20);
  add_batches(*peers[third].log, key_at(15), 30);
  add_batches(*peers[third].log, key_at(1, 1, 1), 3);
  store(*peers[second].log, thinned(frame_for(key_at(16)), {key_at(16), body_bytes, "\x01"}));
  manifest.erase(key_at(30));
  sources.insert(sources.begin(), node_id{4});
  silent = {node_id{4}};
  duties.indexed_term = term_id{1};
  run_for(5s);
  CHECK(log->empty());
  duties.wanted = {first_lane};
  run_for(20s);
  CHECK(reported_whole(first_lane) == true);
  CHECK(reported_whole(key_at(1, 1, 1).lane) == false);
  CHECK(listing().size() == 43);
  CHECK(has_whole(key_at(16)));
  CHECK(counters.frames_repaired.Value() == 43);
}

TEST_CASE_FIXTURE(keeper_rig, "repair keeps to its rate, and out of the reserve") {
  add_batches(*peers[second].log, key_at(1), 160);
  rates.repair_bytes_per_second = 128_KiB;
  duties.indexed_term = term_id{1};
  duties.wanted = {first_lane};
  files.set_capacity(options.reserve_bytes);
  run_for(2s);
  CHECK(log->empty());
  files.set_capacity(memory_file_system::unlimited);
  run_for(5s);
  CHECK_FALSE(log->empty());
  CHECK(listing().size() <= 96);
  run_for(20s);
  CHECK(reported_whole(first_lane) == true);
}

TEST_CASE_FIXTURE(keeper_rig, "damage is found by scrubbing, and stays until a source mends it") {
  const std::vector bad{key_at(2), key_at(1, 2), cut_at(5, 2)};
  add_batches(*log, key_at(1), 3);
  for (const auto& key : bad) {
    store(*log, frame_for(key));
  }
  duties.indexed_term = term_id{1};
  run_for(10s);
  CHECK(reported_whole(first_lane) == true);
  for (const auto& key : bad) {
    damage(signature_of(key));
  }
  // Above the floor, a thinned copy is no mend.
  store(*peers[second].log, thinned(frame_for(bad[1]), {bad[1], body_bytes, "\x01"}));
  run_for(75min);
  CHECK(log->damaged() == bad);
  CHECK(reported_whole(first_lane) == false);
  CHECK(report().getDamaged() == 2);
  for (const auto& key : bad) {
    store(*peers[third].log, frame_for(key));
  }
  run_for(20s);
  CHECK(std::ranges::all_of(bad, [&](const frame_key& key) { return has_whole(key); }));
  CHECK(reported_whole(first_lane) == true);
  CHECK(report().getDamaged() == 0);
}

TEST_CASE_FIXTURE(keeper_rig, "damaged frames that nobody needs are dropped, and live ones not") {
  add_batches(*log, key_at(1), 2);
  store(*log, frame_for(cut_at(1)));
  for (const auto& key : {key_at(1), key_at(2), cut_at(1)}) {
    damage(signature_of(key));
  }
  manifest.erase(key_at(1));
  run_for(5s);
  CHECK(log->damaged().size() == 3);
  duties.floor = indexed;
  run_for(5s);
  CHECK(log->damaged() == std::vector{key_at(2)});
  CHECK(listing().size() == 1);
}

TEST_CASE_FIXTURE(keeper_rig, "reclaiming resumes after the catalog has failed or been damaged") {
  add_batches(*log, key_at(1), 60);
  run_for(1s);
  manifest.clear();
  duties.floor = indexed;
  tables.fail_writes(true);
  run_for(5s);
  tables.fail_writes(false);
  tables.corrupt("catalog");
  run_for(60s);
  CHECK(log->empty());
  CHECK(must(log->usage()) <= 3 * test_segment_bytes);
}

frame_key in_color(std::uint32_t color, frame_key key) {
  key.lane.color = color_id{color};
  return key;
}

TEST_CASE_FIXTURE(keeper_rig, "the frames of removed colors go, and those of unknown ones stay") {
  for (std::uint32_t color = 0; color <= 6; ++color) {
    for (std::uint32_t number = 1; number <= (color == 1 ? 1300 : 2); ++number) {
      put(in_color(color, key_at(number)), "batch");
    }
    put(in_color(color, cut_at(1)), "cut");
  }
  const auto colors_held = [&] {
    std::set<std::uint32_t> held;
    for (const auto& each : listing()) {
      held.insert(raw(each.key.lane.color));
    }
    return held;
  };
  more_colors = {color_id{3}, color_id{4}};
  run_for(5s);
  CHECK(colors_held().size() == 7);
  last_color = color_id{5};
  run_for(5s);
  CHECK(colors_held() == std::set<std::uint32_t>{0, 3, 4, 6});
  CHECK(forgotten.size() == 1304);
  SUBCASE("one is removed later") {
    more_colors = {color_id{4}};
    run_for(1s);
    CHECK(colors_held() == std::set<std::uint32_t>{0, 4, 6});
  }
  SUBCASE("a frame comes late") {
    put(in_color(2, key_at(3)), "late");
    run_for(1min);
    CHECK(colors_held() == std::set<std::uint32_t>{0, 3, 4, 6});
  }
  SUBCASE("a rebuilt catalog brings them back") {
    run_for(20min);
    tables.corrupt("catalog");
    std::ignore = log->list({}, 1);
    run_for(5s);
    CHECK(colors_held() == std::set<std::uint32_t>{0, 3, 4, 6});
  }
}

TEST_CASE_FIXTURE(keeper_rig,
                  "a hundred colors are walked a few at a time, and then cost nothing") {
  for (std::uint32_t color = 1; color < 100; ++color) {
    more_colors.push_back(last_color = color_id{color});
    put(in_color(color, cut_at(1)), "cut");
  }
  run_for(10s);
  duties.floor = indexed;
  duties.indexed_term = term_id{1};
  run_for(100ms);
  CHECK(listing().size() >= 80);
  run_for(3s);
  CHECK(log->empty());
  requests = wakes = 0;
  run_for(10min);
  CHECK(requests == 0);
  CHECK(wakes <= 601);
}

TEST_CASE_FIXTURE(keeper_rig, "a failing archive costs one warning, and catches up when it works") {
  use_archive(archive);
  add_batches(*log, key_at(1), 100);
  archive.fail_writes(true);
  run_for(5min);
  CHECK(warnings.size() == 1);
  CHECK(inspect().at("archive").at("failure").is_string());
  archive.fail_writes(false);
  run_for(20s);
  CHECK(inspect().at("archive").at("failure").is_null());
  CHECK(must(log->usage()) <= options.archive.after_bytes);
  CHECK(counters.journal_bytes.Value() == must(log->usage()));
}

TEST_CASE_FIXTURE(keeper_rig, "archived frames are mended, but not out of the reserve") {
  use_archive(archive);
  add_batches(*log, key_at(1), 100);
  add_batches(*peers[second].log, key_at(1), 1);
  settle();
  archive.flip_bit(archive.paths().front(), 8 * 500);
  files.set_capacity(files.used_bytes() + options.reserve_bytes - 2 * test_segment_bytes);
  run_for(20s);
  CHECK(log->damaged() == std::vector{key_at(1)});
  files.set_capacity(memory_file_system::unlimited);
  run_for(20s);
  CHECK(has_whole(key_at(1)));
}

TEST_CASE_FIXTURE(keeper_rig, "a keeper with nothing to do writes nothing and says nothing") {
  add_batches(*log, key_at(1), 40);
  duties.floor = indexed;
  duties.indexed_term = term_id{1};
  run_for(10s);
  const std::size_t reported = reports.size();
  requests = wakes = 0;
  files.arm_power_cut(1);
  run_for(10min);
  CHECK(files.powered());
  CHECK(requests == 0);
  CHECK(reports.size() == reported);
  CHECK(wakes <= 601);
}

}  // namespace
}  // namespace quipu
