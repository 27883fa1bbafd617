#include <random>
#include <set>

#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

/// Runs random operations and faults, and keeps for each key what the journal may answer.
class model_run {
public:
  explicit model_run(std::uint64_t seed) : random_{seed} {
    rig_.options.segment_bytes = 32_KiB;
    rig_.restart();
  }

  model_run& with_archive() {
    rig_.options.archive = {.files = &rig_.archive, .folder = "slow"};
    rig_.restart();
    return *this;
  }

  model_run& with_liar(memory_file_system fake_disk::*device) {
    (rig_.*device).lie_about_syncs(true);
    return *this;
  }

  std::size_t most_archived() const { return most_archived_; }

  bool holds() {
    for (int step = 0; step < 250; ++step) {
      act();
      if (rig_.log->archived()) {
        act_on_archive();
      }
      if (!rig_.files.powered() || one_in(60)) {
        restart();
      }
      if (!agrees(random_key())) {
        return false;
      }
    }
    restart();
    return std::ranges::all_of(model_, [&](const auto& each) { return agrees(each.first); }) &&
           reclaims_everything();
  }

private:
  struct possibilities {
    /// Nothing stands for absence.
    std::set<std::optional<std::string>> now{std::nullopt};
    /// Once a key is dropped, any frame that it ever had may return.
    std::set<std::optional<std::string>> ever{std::nullopt};
  };

  bool one_in(std::uint64_t count) { return random_() % count == 0; }
  frame_key random_key() { return key_at(random_() % 12, 1, random_() % 3); }

  void act() {
    if (const auto choice = random_() % 100; choice < 35) {
      append();
    } else if (choice < 45) {
      drop();
    } else if (choice < 85) {
      std::ignore = rig_.log->maintain();
    } else if (choice < 92) {
      heal();
      std::ignore = rig_.log->reopen();
    } else {
      inject_fault();
    }
  }

  void act_on_archive() {
    for (auto steps = random_() % 8; steps > 0; --steps) {
      std::ignore = rig_.log->archive();
    }
    most_archived_ = std::max(most_archived_, rig_.log->archived()->segments);
    if (!rig_.archive.powered() && one_in(3)) {
      rig_.archive.power_cut(random_());
    } else if (one_in(8)) {
      rig_.archive.arm_power_cut(1 + random_() % 24);
    } else if (one_in(20)) {
      break_device(rig_.archive, random_() % 3);
    }
  }

  void append() {
    std::vector<frame> frames;
    for (std::size_t count = 1 + random_() % 4; count > 0; --count) {
      const std::size_t size = 8 + random_() % (one_in(30) ? 50'000 : 4000);
      frames.push_back({random_key(), buffer::copy_of(filler(++version_, size))});
    }
    const auto stored = one_in(4) ? rig_.log->replace(frames) : rig_.log->append(frames);
    for (const auto& each : frames) {
      possibilities& known = model_[each.key];
      if (stored) {
        known.now.clear();
      }
      known.now.emplace(each.bytes.view());
      known.ever.emplace(each.bytes.view());
    }
  }

  void drop() {
    const std::vector keys{random_key(), random_key(), random_key()};
    const bool dropped = rig_.log->drop(keys).has_value();
    for (const auto& key : keys) {
      model_[key].now = model_[key].ever;
      CHECK_FALSE((dropped && rig_.log->read(key)));
    }
  }

  static void break_device(memory_file_system& device, std::uint64_t kind) {
    if (kind == 0) {
      device.fail_writes(true);
    } else if (kind == 1) {
      device.fail_syncs(true);
    } else {
      device.set_capacity(device.used_bytes());
    }
  }

  void inject_fault() {
    switch (const auto kind = random_() % 8) {
    case 0:
    case 1:
    case 2:
      return break_device(rig_.files, kind);
    case 3:
      return rig_.tables.fail_writes(true);
    case 4:
      catalog_damaged_ = true;
      return rig_.tables.corrupt("catalog");
    default:
      return rig_.files.arm_power_cut(1 + random_() % 6);
    }
  }

  void heal() {
    for (auto* device : {&rig_.files, &rig_.archive}) {
      device->fail_writes(false);
      device->fail_syncs(false);
      device->set_capacity(memory_file_system::unlimited);
    }
    rig_.tables.fail_writes(false);
  }

  void restart() {
    rig_.log.reset();
    heal();
    for (auto* device : {&rig_.files, &rig_.archive}) {
      device->arm_power_cut(0);
      if (!device->powered() || one_in(2)) {
        device->power_cut(random_());
      }
    }
    rig_.restart();
    catalog_damaged_ = false;
  }

  bool agrees(const frame_key& key) {
    const auto read = rig_.log->read(key);
    if (fails_with(read, error_code::damaged)) {
      // A stray file, from a fault while a spare was named, also has the catalog rebuilt.
      return catalog_damaged_ || !rig_.archive.powered() ||
             read.error().message.find("rebuilt") != std::string::npos;
    }
    return model_[key].now.contains(read ? std::optional{std::string{read->view()}} : std::nullopt);
  }

  bool reclaims_everything() {
    std::vector<frame_key> keys;
    std::ranges::transform(rig_.listing(), std::back_inserter(keys), &listed_frame::key);
    must(rig_.log->drop(keys));
    rig_.settle();
    // An archive adds a link to the one device, and a label to the other.
    const std::size_t bond = rig_.log->archived() ? 1 : 0;
    return rig_.log->empty() && rig_.files.paths().size() <= 5 + bond &&
           rig_.archive.paths().size() == bond;
  }

  std::mt19937_64 random_;
  journal_on<> rig_;
  std::map<frame_key, possibilities> model_;
  std::uint64_t version_ = 0;
  std::size_t most_archived_ = 0;
  bool catalog_damaged_ = false;
};

TEST_CASE("no acknowledged frame is lost to power cuts, failing disks or a damaged catalog") {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    REQUIRE(model_run{seed}.holds());
  }
}

TEST_CASE("nothing is lost or leaked when either the archive or the journal's device fails") {
  std::size_t archived = 0;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    model_run run{seed};
    REQUIRE(run.with_archive().holds());
    archived += run.most_archived();
  }
  CHECK(archived >= 200);
}

TEST_CASE("the model notices an archive that lies about syncing") {
  int caught = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    caught += model_run{seed}.with_archive().with_liar(&fake_disk::archive).holds() ? 0 : 1;
  }
  CHECK(caught >= 5);
}

TEST_CASE("the model notices a disk that lies about syncing") {
  int caught = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    caught += model_run{seed}.with_liar(&fake_disk::files).holds() ? 0 : 1;
  }
  CHECK(caught >= 8);
}

}  // namespace
}  // namespace quipu
