#include <fstream>
#include <sstream>

#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

namespace fs = std::filesystem;

/// Leaves the rows in a table file, rather than in the log, and returns that file.
fs::path write_table_file(real_disk& disk) {
  const auto rows = must(disk.tables.open("rows"));
  std::vector<row_change> changes;
  for (std::uint64_t row = 1000; row < 3000; ++row) {
    changes.push_back({std::to_string(row), filler(row, 100)});
  }
  must(rows->write(changes));
  rows->compact("0", "9");
  for (const auto& entry : fs::directory_iterator{disk.folder.path + "/tables/rows"}) {
    if (entry.path().extension() == ".ldb") {
      return entry.path();
    }
  }
  return {};
}

TEST_CASE_TEMPLATE("a table keeps rows in order, and cursors keep their view", Disk, fake_disk,
                   real_disk) {
  Disk disk;
  CHECK_FALSE(disk.tables.exists("rows"));
  {
    const auto rows = must(disk.tables.open("rows"));
    CHECK_FALSE(disk.tables.open("rows"));
    must(rows->write({{"b", "2"}, {"a", "1"}, {"d", "4"}}));
    const auto view = rows->scan();
    must(rows->write({{"b", std::nullopt}, {"c", "3"}}));
    view->seek_before("d");
    CHECK(view->key() == "b");
    view->seek_before("z");
    CHECK(view->value() == "4");
    view->seek_before("a");
    CHECK_FALSE(view->valid());
    CHECK(view->status());
  }
  CHECK(must(must(disk.tables.open("rows"))->get("c")) == "3");
  CHECK_FALSE(must(must(disk.tables.open("rows"))->get("b")));
  must(disk.tables.destroy("rows"));
  must(disk.tables.destroy("rows"));
  CHECK_FALSE(disk.tables.exists("rows"));
}

TEST_CASE("a bad block stops a cursor instead of being stepped over") {
  real_disk disk;
  const fs::path file = write_table_file(disk);
  std::fstream{file}.seekp(std::streamoff(fs::file_size(file) / 3)).write("damage", 6);
  const auto rows = must(disk.tables.open("rows"));
  const auto view = rows->scan();
  std::uint64_t expected = 1000;
  for (view->seek(""); view->valid(); view->next()) {
    REQUIRE(view->key() == std::to_string(expected++));
  }
  CHECK(fails_with(view->status(), error_code::damaged));
  CHECK(fails_with(rows->get(std::to_string(expected)), error_code::damaged));
}

TEST_CASE("a table that has lost a file is damaged, not empty") {
  real_disk disk;
  const fs::path file = write_table_file(disk);
  SUBCASE("while it is open") {
    const auto rows = must(disk.tables.open("rows"));
    fs::remove(file);
    CHECK(fails_with(rows->get("1000"), error_code::damaged));
  }
  SUBCASE("its root") {
    fs::remove(file.parent_path() / "CURRENT");
  }
  SUBCASE("its manifest") {
    std::string manifest;
    std::ifstream{file.parent_path() / "CURRENT"} >> manifest;
    fs::remove(file.parent_path() / manifest);
  }
  CHECK(fails_with(disk.tables.open("rows"), error_code::damaged));
}

TEST_CASE("table files are not mapped into memory") {
  real_disk disk;
  write_table_file(disk);
  const auto rows = must(disk.tables.open("rows"));
  CHECK(must(rows->get("1000")));
  std::stringstream mappings;
  mappings << std::ifstream{"/proc/self/maps"}.rdbuf();
  CHECK(mappings.str().find(".ldb") == std::string::npos);
}

TEST_CASE("a data folder is private, and open only once at a time") {
  const scratch_folder scratch;
  const std::string path = scratch.path + "/cluster/n1";
  auto first = must(open_data_folder(path));
  CHECK(fs::status(path).permissions() == fs::perms::owner_all);
  const auto second = open_data_folder(path);
  REQUIRE_FALSE(second);
  CHECK(second.error().message.find("locked by another process") != std::string::npos);
  first.reset();
  CHECK(open_data_folder(path));
}

}  // namespace
}  // namespace quipu
