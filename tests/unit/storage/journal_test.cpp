#include <atomic>
#include <thread>

#include "storage/checksum.hpp"
#include "storage/segment.hpp"
#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

constexpr std::size_t payload_bytes = 8000;

template <class Rig>
void fill_frames(Rig& rig, std::uint32_t first, std::uint32_t last) {
  for (std::uint32_t number = first; number <= last; ++number) {
    rig.put(key_at(number), filler(number, payload_bytes));
  }
}

template <class Rig>
void check_frames(Rig& rig, std::uint32_t first, std::uint32_t last, std::uint32_t step = 1) {
  for (std::uint32_t number = first; number <= last; number += step) {
    REQUIRE(rig.get(key_at(number)) == filler(number, payload_bytes));
  }
}

template <class Rig, class Predicate>
void drop_where(Rig& rig, Predicate doomed) {
  std::vector<frame_key> keys;
  for (const auto& each : rig.listing()) {
    if (doomed(each.key.number)) {
      keys.push_back(each.key);
    }
  }
  must(rig.log->drop(keys));
}

void scrub_all(journal& log) {
  while (!must(log.scrub(100_KiB)).finished) {
  }
}

TEST_CASE_TEMPLATE("frames of any size come back, also after a restart", Disk, fake_disk,
                   real_disk) {
  journal_on<Disk> rig;
  CHECK(rig.log->empty());
  const std::vector<std::size_t> sizes{0, 1, 4048, 4049, 65536, 1_MiB - 56, 10_MiB, 7};
  for (std::uint32_t index = 0; index < sizes.size(); ++index) {
    rig.put(key_at(index), filler(index, sizes[index]));
  }
  for (int round = 0; round < 3; ++round) {
    for (std::uint32_t index = 0; index < sizes.size(); ++index) {
      REQUIRE((rig.get(key_at(index)) == filler(index, sizes[index])));
    }
    CHECK(fails_with(rig.log->read(key_at(99)), error_code::absent));
    CHECK_FALSE(rig.log->empty());
    rig.restart();
    rig.settle();
  }
}

TEST_CASE_TEMPLATE("listings join the catalog and the newest segments", Disk, fake_disk,
                   real_disk) {
  journal_on<Disk> rig;
  fill_frames(rig, 1, 20);
  rig.settle();
  rig.put(key_at(2), "newer");
  rig.put(key_at(1, 2), "next term");
  const auto listed = must(rig.log->list({key_at(2), key_at(30)}, 3));
  REQUIRE(listed.size() == 3);
  CHECK(listed[0].size == 5);
  CHECK(listed[2].key == key_at(4));
  CHECK(must(rig.log->last_in(key_range::of(key_at(0).lane))) == key_at(20));
  CHECK(must(rig.log->last_in({key_at(0), key_at(5)})) == key_at(5));
  CHECK_FALSE(must(rig.log->last_in(key_range::of(cut_at(0).lane))));
}

TEST_CASE_TEMPLATE("space returns when long-lived frames share segments with dropped ones", Disk,
                   fake_disk, real_disk) {
  journal_on<Disk> rig;
  fill_frames(rig, 1, 200);
  drop_where(rig, [](std::uint32_t number) { return number % 10 != 1; });
  rig.settle();
  CHECK(must(rig.log->usage()) <= 2 * 20 * payload_bytes + 3 * test_segment_bytes);
  rig.restart();
  check_frames(rig, 1, 200, 10);
}

TEST_CASE_TEMPLATE("a reader and a keeper beside a writer never lose sight of a frame", Disk,
                   fake_disk, real_disk) {
  journal_on<Disk> rig;
  constexpr std::uint32_t keys = 16;
  fill_frames(rig, 1, keys);
  std::atomic<bool> writing = true;
  std::atomic<int> failures = 0;
  std::jthread keeping{[&] {
    while (writing) {
      failures += rig.log->maintain() && rig.log->scrub(16_KiB) ? 0 : 1;
      std::this_thread::yield();
    }
  }};
  std::jthread reading{[&] {
    for (std::uint32_t turn = 0; writing; ++turn) {
      const auto listed = rig.log->list({}, 100);
      failures += rig.log->read(key_at(1 + turn % keys)) && listed->size() == keys ? 0 : 1;
      std::this_thread::yield();
    }
  }};
  for (std::uint32_t turn = 0; turn < 600; ++turn) {
    const std::uint32_t number = turn % 13 == 0 ? 1 + turn % keys : 1;
    const std::string bytes = filler(turn, payload_bytes);
    const bool stored = rig.try_put(key_at(number), bytes).has_value();
    failures += stored && rig.log->read(key_at(number)).value_or(buffer{}).view() == bytes ? 0 : 1;
  }
  writing = false;
  keeping.join();
  reading.join();
  CHECK(failures == 0);
  CHECK(rig.log->damaged().empty());
}

TEST_CASE("a reused segment does not bring its old frames back") {
  journal_on rig;
  fill_frames(rig, 1, 17);
  rig.settle();
  drop_where(rig, [](std::uint32_t number) { return number <= 16; });
  rig.settle();
  fill_frames(rig, 18, 34);
  rig.restart();
  CHECK(rig.listing().front().key == key_at(17));
}

TEST_CASE("a tail that is cut or zeroed at any offset costs only the frames that it touches") {
  for (std::size_t offset = 0; offset < 3 * 8_KiB; offset += 251) {
    journal_on rig;
    fill_frames(rig, 1, 3);
    const std::string path = rig.files.paths().front();
    std::string bytes = rig.files.contents(path).substr(0, offset);
    bytes.resize(offset % 2 == 0 ? offset : test_segment_bytes);
    rig.files.set_contents(path, bytes);
    rig.restart();
    const std::uint32_t intact = (offset + 8_KiB - frame_bytes(payload_bytes)) / 8_KiB;
    REQUIRE(rig.listing().size() == intact);
    fill_frames(rig, intact + 1, 12);
    rig.restart();
    check_frames(rig, 1, 12);
  }
}

TEST_CASE("the frames after a torn one are kept, even those written within its extent") {
  journal_on rig;
  must(rig.log->append(std::vector<frame>{{key_at(1), buffer::copy_of("first")},
                                          {key_at(2), buffer::copy_of("torn in the middle")},
                                          {key_at(3), buffer::copy_of("third")},
                                          {key_at(4), buffer::copy_of(filler(4, 20000))}}));
  rig.damage("torn");
  rig.damage("<4>");
  rig.restart();
  rig.put(key_at(5), "fifth");
  rig.restart();
  CHECK(rig.listing().size() == 3);
  CHECK(rig.get(key_at(3)) == "third");
  CHECK(rig.get(key_at(5)) == "fifth");
}

TEST_CASE("any flipped bit in a listed frame reads as damage") {
  journal_on rig;
  rig.put(key_at(1), "eight by");
  const std::string path = rig.files.paths().front();
  for (std::uint64_t bit = 0; bit < frame_bytes(8) * 8; ++bit) {
    rig.files.flip_bit(path, bit);
    REQUIRE(fails_with(rig.log->read(key_at(1)), error_code::damaged));
    REQUIRE(rig.listing().front().damaged);
    rig.files.flip_bit(path, bit);
    REQUIRE(rig.get(key_at(1)) == "eight by");
    REQUIRE(rig.log->damaged().empty());
  }
}

TEST_CASE("scrubbing finds damage, which outlasts reclaiming until the frame is replaced") {
  journal_on rig;
  fill_frames(rig, 1, 30);
  rig.damage("<3>");
  scrub_all(*rig.log);
  CHECK(rig.log->damaged() == std::vector{key_at(3)});
  drop_where(rig, [](std::uint32_t number) { return number != 3; });
  rig.settle();
  CHECK(fails_with(rig.log->read(key_at(3)), error_code::damaged));
  rig.put(key_at(3), "mended");
  CHECK(rig.log->damaged().empty());
}

TEST_CASE("the frames of missing and truncated segments are listed as damaged") {
  journal_on rig;
  fill_frames(rig, 1, 30);
  rig.settle();
  const auto paths = rig.files.paths();
  must(rig.files.remove(paths[0]));
  rig.files.set_contents(paths[1], rig.files.contents(paths[1]).substr(0, 32_KiB));
  rig.restart();
  CHECK(std::ranges::count(rig.listing(), true, &listed_frame::damaged) == 12);
  CHECK(fails_with(rig.log->read(key_at(1)), error_code::damaged));
  check_frames(rig, 9, 12);
  drop_where(rig, [](std::uint32_t number) { return number <= 16; });
  rig.settle();
  check_frames(rig, 17, 30);
}

TEST_CASE("a damaged catalog is rebuilt, and never passes for an empty one") {
  journal_on rig;
  fill_frames(rig, 1, 80);
  rig.put(key_at(80), "replaced");
  rig.settle();
  rig.tables.corrupt("catalog");
  SUBCASE("on opening") {
    rig.restart();
  }
  SUBCASE("in use") {
    do {
      const auto read = rig.log->read(key_at(70));
      REQUIRE((read || read.error().code == error_code::damaged));
      REQUIRE_FALSE(rig.log->empty());
    } while (must(rig.log->maintain()));
    CHECK(rig.log->status().opening == 2);
  }
  check_frames(rig, 1, 79);
  CHECK(rig.get(key_at(80)) == "replaced");
}

TEST_CASE("after a failed sync nothing is written until reopening, which erases the group") {
  journal_on rig;
  rig.put(key_at(1), "kept");
  rig.files.fail_syncs(true);
  CHECK_FALSE(rig.log->append(std::vector<frame>{{key_at(2), buffer::copy_of(filler(2, 5000))},
                                                 {key_at(3), buffer::copy_of("stale")}}));
  CHECK_FALSE(rig.log->reopen());
  rig.files.fail_syncs(false);
  CHECK_FALSE(rig.try_put(key_at(3), "early"));
  CHECK_FALSE(rig.log->maintain());
  must(rig.log->reopen());
  CHECK(rig.log->status().opening == 2);
  rig.put(key_at(3), "fresh");
  rig.restart();
  CHECK(rig.get(key_at(3)) == "fresh");
}

TEST_CASE("a disk that fills warns early, fails clearly, and recovers by dropping") {
  journal_on rig;
  rig.files.set_capacity(10 * test_segment_bytes);
  std::uint32_t stored = 0;
  while (!must(rig.log->space()).low) {
    ++stored;
    fill_frames(rig, stored, stored);
    rig.settle();
  }
  const std::uint32_t warned_at = stored;
  while (rig.try_put(key_at(stored + 1), filler(stored + 1, payload_bytes))) {
    ++stored;
  }
  CHECK(stored >= warned_at + 16);
  CHECK(fails_with(rig.try_put(key_at(999), "more"), error_code::no_space));
  CHECK(fails_with(rig.log->reopen(), error_code::no_space));
  rig.restart();
  check_frames(rig, 1, stored);
  drop_where(rig, [](std::uint32_t number) { return number <= 56; });
  rig.settle();
  CHECK_FALSE(must(rig.log->space()).low);
  fill_frames(rig, stored + 1, stored + 10);
  rig.restart();
  check_frames(rig, 57, stored + 10);
}

TEST_CASE("space stays low until a segment more than the reserve is free") {
  journal_on rig;
  const auto low_at = [&](std::uint64_t free) {
    rig.files.set_capacity(free);
    return must(rig.log->space()).low;
  };
  CHECK_FALSE(low_at(rig.options.reserve_bytes + 1));
  CHECK(low_at(rig.options.reserve_bytes));
  CHECK(low_at(rig.options.reserve_bytes + 1));
  CHECK_FALSE(low_at(rig.options.reserve_bytes + test_segment_bytes + 1));
}

TEST_CASE("a spare is zeroed only while groups are small") {
  for (const std::size_t size : {1_KiB, 500_KiB}) {
    journal_on rig;
    rig.options.segment_bytes = 2_MiB;
    rig.restart();
    fill_frames(rig, 1, 1);
    rig.put(key_at(2), filler(2, size));
    rig.put(key_at(3), filler(3, size));
    CHECK(must(rig.log->maintain()));
    CHECK(must(rig.log->maintain()) == (size == 1_KiB));
  }
}

TEST_CASE("a frame of a newer format stops the journal from opening") {
  journal_on rig;
  rig.put(key_at(1), "from the future");
  rig.log.reset();
  const segment only = must(list_segments(rig.files)).begin()->first;
  std::string bytes = rig.files.contents(only.path());
  bytes[8] = 2;
  const std::uint64_t sum = checksum(std::string_view{bytes}.substr(0, 40), only.salt);
  for (int byte = 0; byte < 8; ++byte) {
    bytes[40 + byte] = static_cast<char>(sum >> (8 * byte));
  }
  rig.files.set_contents(only.path(), bytes);
  const auto opened = journal::open(rig.files, rig.tables, rig.options);
  REQUIRE(fails_with(opened, error_code::invalid));
  CHECK(opened.error().message.find("newer") != std::string::npos);
}

}  // namespace
}  // namespace quipu
