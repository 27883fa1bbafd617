#include <fstream>
#include <thread>

#include <sys/stat.h>

#include "storage/impatient_file_system.hpp"
#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

template <class T>
bool fails_saying(const result<T>& outcome, std::string_view words) {
  return !outcome && outcome.error().message.find(words) != std::string::npos;
}

struct archive_rig : journal_on<> {
  static constexpr std::uint32_t frames = 80;
  static constexpr std::size_t payload_bytes = 8000;

  archive_rig() { use_archive(archive); }

  void fill() {
    for (std::uint32_t number = 1; number <= frames; ++number) {
      put(key_at(number), filler(number, payload_bytes));
    }
    while (must(log->maintain())) {
    }
  }

  void fill_and_settle() {
    fill();
    settle();
    REQUIRE(log->archived()->segments > 0);
  }

  void check_whole() {
    for (std::uint32_t number = 1; number <= frames; ++number) {
      REQUIRE(get(key_at(number)) == filler(number, payload_bytes));
    }
  }

  void drop_all_but_every(std::uint32_t nth) {
    for (std::uint32_t number = 1; number <= frames; ++number) {
      if (number % nth != 0) {
        must(log->drop(std::vector{key_at(number)}));
      }
    }
  }

  /// The first failure, or false when all is done.
  result<bool> archive_all() {
    result<bool> worked = true;
    while (worked == true) {
      worked = log->archive();
    }
    return worked;
  }

  result<std::shared_ptr<journal>> open_with(file_system* device) {
    log.reset();
    options.archive.files = device;
    return journal::open(files, tables, options);
  }

  void delete_link() { must(files.remove(files.paths().front())); }

  memory_file_system other;
};

TEST_CASE_FIXTURE(archive_rig, "the oldest segments move, and are found with any catalog") {
  fill();
  const auto oldest = files.paths().at(1);
  settle();
  CHECK(must(log->usage()) <= options.archive.after_bytes);
  CHECK(archive.paths().front() == oldest);
  check_whole();
  restart();
  check_whole();
  options.archive.after_bytes = 0;
  restart();
  settle();
  tables.corrupt("catalog");
  restart();
  put(key_at(1, 2), "new");
  check_whole();
}

TEST_CASE_FIXTURE(archive_rig, "below the limit nothing moves, unless space is short") {
  options.archive.after_bytes = 100_MiB;
  restart();
  fill();
  settle();
  CHECK(log->archived()->segments == 0);
  files.set_capacity(files.used_bytes());
  settle();
  CHECK_FALSE(must(log->space()).low);
  check_whole();
}

TEST_CASE("a power cut at any step of a move loses nothing and leaks nothing") {
  for (const auto device : {&fake_disk::files, &fake_disk::archive}) {
    for (std::size_t operations = 1; operations <= (device == &fake_disk::files ? 8 : 26);
         ++operations) {
      CAPTURE(operations);
      archive_rig rig;
      rig.fill();
      (rig.*device).arm_power_cut(operations);
      REQUIRE_FALSE(rig.archive_all());
      rig.files.power_cut(operations);
      rig.archive.power_cut(operations);
      rig.restart();
      rig.settle();
      rig.check_whole();
      REQUIRE(rig.archive.paths().size() == rig.log->archived()->segments + 1);
      REQUIRE(rig.log->archived()->segments + must(rig.files.list("journal")).size() <= 12);
    }
  }
}

TEST_CASE_FIXTURE(archive_rig, "a copy that differs is not trusted") {
  fill();
  while (archive.used_bytes() < block_bytes) {
    REQUIRE(must(log->archive()));
  }
  archive.flip_bit("journal/incoming", 8 * 100);
  CHECK(fails_saying(archive_all(), "does not give back"));
  settle();
  check_whole();
}

TEST_CASE_FIXTURE(archive_rig, "archived frames are scrubbed, replaced and reclaimed") {
  fill_and_settle();
  archive.flip_bit(archive.paths().front(), 8 * 100);
  while (!must(log->scrub(1_MiB)).finished) {
  }
  CHECK(log->damaged() == std::vector{key_at(1)});
  must(log->replace(std::vector<frame>{{key_at(1), buffer::copy_of(filler(1, payload_bytes))}}));
  check_whole();
  archive.set_capacity(archive.used_bytes());
  drop_all_but_every(8);
  settle();
  CHECK(log->archived()->segments == 0);
  CHECK(get(key_at(8)) == filler(8, payload_bytes));
  CHECK(open_with(nullptr));
}

TEST_CASE_FIXTURE(archive_rig, "a full or dead archive holds up neither appends nor reclaiming") {
  archive.set_capacity(2 * test_segment_bytes + block_bytes);
  fill();
  CHECK(fails_saying(archive_all(), "the archive is full"));
  archive.arm_power_cut(1);
  std::ignore = archive.sync_folder("");
  CHECK(fails_with(log->read(key_at(1)), error_code::damaged));
  drop_all_but_every(frames);
  put(key_at(1, 2), "new");
  while (must(log->maintain())) {
  }
  CHECK(must(log->usage()) <= 4 * test_segment_bytes);
  archive.power_cut(1);
  settle();
  CHECK(log->archived()->segments == 0);
}

TEST_CASE_FIXTURE(archive_rig,
                  "a journal does not open without the archive that has its segments") {
  fill_and_settle();
  CHECK(fails_saying(open_with(nullptr), "in the archive slow, but no archive_dir"));
  CHECK(fails_saying(open_with(&other), "it is empty, or not mounted"));
  CHECK(other.paths().empty());
  SUBCASE("it has been moved whole") {
    for (const auto& path : archive.paths()) {
      other.set_contents(path, archive.contents(path));
    }
    use_archive(other, "elsewhere");
    check_whole();
  }
  SUBCASE("its segments have been moved back") {
    for (const auto& [name, size] : must(archive.list("journal"))) {
      files.set_contents("journal/" + name, archive.contents("journal/" + name));
    }
    delete_link();
    log = must(open_with(nullptr));
    check_whole();
  }
  SUBCASE("it has been given up") {
    delete_link();
    use_archive(other);
    CHECK(listing().size() == frames);
    CHECK(listing().front().damaged);
    CHECK(log->lost_segments() == archive.paths().size() - 1);
  }
}

TEST_CASE_FIXTURE(archive_rig, "a catalog is not rebuilt from an archive that has vanished") {
  fill_and_settle();
  archive.wipe();
  tables.corrupt("catalog");
  std::ignore = log->read(key_at(1));
  for (int step = 0; step < 50; ++step) {
    std::ignore = log->maintain();
  }
  CHECK(fails_with(log->read(key_at(1)), error_code::damaged));
}

TEST_CASE_FIXTURE(archive_rig, "an unused archive may be changed, but is not made again in place") {
  archive.wipe();
  restart();
  fill();
  CHECK(fails_saying(archive_all(), "not mounted"));
  CHECK(archive.paths().empty());
  use_archive(other, "elsewhere");
  settle();
  CHECK(log->archived()->segments > 0);
}

TEST_CASE_FIXTURE(archive_rig, "an archive that is not this data folder's is left alone") {
  fill_and_settle();
  const auto before = archive.paths();
  archive_rig second;
  second.files.wipe();
  second.options.seed = 100;
  second.options.archive.files = &archive;
  std::string cause = "earlier archive or data folder of this node";
  SUBCASE("after a wipe") {}
  SUBCASE("as another node's") {
    second.options.archive.owner = "node n2";
    cause = "it belongs to node n1";
  }
  second.restart();
  CHECK(second.log->empty());
  second.fill();
  CHECK(fails_saying(second.archive_all(), cause));
  CHECK(archive.paths() == before);
  archive.wipe();
  second.settle();
  CHECK(second.log->archived()->segments > 0);
}

TEST_CASE_FIXTURE(archive_rig, "a data folder and an archive are never one folder") {
  use_archive(files, ".");
  fill();
  CHECK(fails_saying(archive_all(), "an empty folder"));
  check_whole();
  memory_tables unused;
  CHECK(fails_saying(journal::open(archive, unused, {}), "is the archive of node n1"));
}

TEST_CASE("calls to a device that hangs fail, and work again when it answers") {
  const scratch_folder folder;
  const std::string pipe = folder.path + "/pipe";
  REQUIRE(::mkfifo(pipe.c_str(), S_IRWXU) == 0);
  const auto device = impatient(folder_at(folder.path), std::chrono::milliseconds{200});
  // Opening one end of a pipe waits for the other.
  CHECK(fails_saying(device->open("pipe", open_mode::read), "not answering"));
  CHECK(fails_saying(device->free_bytes(), "not answering"));
  const std::ofstream other_end{pipe};
  for (int tries = 0; !device->free_bytes(); ++tries) {
    REQUIRE(tries < 6000);
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

}  // namespace
}  // namespace quipu
