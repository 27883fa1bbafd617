#include "storage/twin_file.hpp"

#include "storage/checksum.hpp"
#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

std::string loaded(file_system& files) {
  const auto value = must(twin_file{files, "vault"}.load());
  return value ? std::string{value->view()} : "nothing";
}

TEST_CASE_TEMPLATE("a twin file gives back what was saved last", Disk, fake_disk, real_disk) {
  Disk disk;
  CHECK(loaded(disk.files) == "nothing");
  for (const std::size_t size : {10UL, 0UL, 300_KiB, 20UL}) {
    must(twin_file{disk.files, "vault"}.save(filler(size, size)));
    CHECK((loaded(disk.files) == filler(size, size)));
  }
}

TEST_CASE("a power cut in any save leaves the old value or the new, and loading settles which") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    memory_file_system files{seed};
    std::mt19937_64 random{seed};
    std::string before = "nothing";
    for (std::uint64_t round = 0; round < 5; ++round) {
      const std::string value = filler(round, 3000);
      files.arm_power_cut(1 + random() % (round == 0 ? 16 : 9));
      const bool saved = twin_file{files, "vault"}.save(value).has_value();
      files.power_cut(random());
      const std::string found = loaded(files);
      REQUIRE((found == value || (!saved && found == before)));
      files.power_cut(random());
      files.flip_random_bit("vault." + std::to_string(random() % 2));
      REQUIRE((loaded(files) == found));
      before = found;
    }
  }
}

TEST_CASE("a save that follows a failed one does not put the only good copy at risk") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    memory_file_system files{seed};
    twin_file twin{files, "vault"};
    must(twin.save(filler(1, 3000)));
    files.fail_writes(true);
    CHECK_FALSE(twin.save(filler(2, 3000)));
    files.fail_writes(false);
    files.arm_power_cut(1 + seed % 4);
    CHECK_FALSE(twin.save(filler(3, 3000)));
    files.power_cut(seed);
    REQUIRE(loaded(files) != "nothing");
  }
}

TEST_CASE("the loss of both copies is damage, not absence") {
  memory_file_system files;
  must(twin_file{files, "vault"}.save("a vote"));
  files.set_contents("vault.0", std::string(4096, '\0'));
  SUBCASE("one zeroed and one empty") {
    files.set_contents("vault.1", "");
  }
  SUBCASE("one zeroed and one missing") {
    must(files.remove("vault.1"));
  }
  twin_file twin{files, "vault"};
  CHECK(fails_with(twin.load(), error_code::damaged));
  must(twin.save("afresh"));
  CHECK(loaded(files) == "afresh");
}

TEST_CASE("a twin file is saved and mended on a full disk") {
  memory_file_system files;
  twin_file twin{files, "vault"};
  must(twin.save("small"));
  files.set_capacity(0);
  must(twin.save(filler(1, 50_KiB)));
  files.flip_bit("vault.0", 999);
  loaded(files);
  files.flip_bit("vault.1", 999);
  CHECK((loaded(files) == filler(1, 50_KiB)));
}

TEST_CASE("a twin file of a newer format is refused and left alone") {
  memory_file_system files;
  must(twin_file{files, "vault"}.save("12345678"));
  std::string bytes = files.contents("vault.1").substr(0, 40);
  bytes[16] = 2;
  const std::uint64_t sum = checksum(std::string_view{bytes}.substr(8), 0);
  for (int byte = 0; byte < 8; ++byte) {
    bytes[byte] = static_cast<char>(sum >> (8 * byte));
  }
  files.set_contents("vault.1", bytes);
  twin_file twin{files, "vault"};
  CHECK(fails_with(twin.load(), error_code::invalid));
  CHECK(fails_with(twin.save("older"), error_code::invalid));
  CHECK(files.contents("vault.1") == bytes);
}

}  // namespace
}  // namespace quipu
