#include <random>
#include <set>

#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

/// Runs random operations and faults, and keeps for each key what the journal may answer.
class model_run {
public:
  model_run(std::uint64_t seed, bool lying) : random_{seed} {
    rig_.options.segment_bytes = 32_KiB;
    rig_.restart();
    rig_.files.lie_about_syncs(lying);
  }

  bool holds() {
    for (int step = 0; step < 250; ++step) {
      act();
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

  void inject_fault() {
    switch (random_() % 8) {
    case 0:
      return rig_.files.fail_writes(true);
    case 1:
      return rig_.files.fail_syncs(true);
    case 2:
      return rig_.files.set_capacity(rig_.files.used_bytes());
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
    rig_.files.fail_writes(false);
    rig_.files.fail_syncs(false);
    rig_.files.set_capacity(memory_file_system::unlimited);
    rig_.tables.fail_writes(false);
  }

  void restart() {
    rig_.log.reset();
    heal();
    rig_.files.arm_power_cut(0);
    if (!rig_.files.powered() || one_in(2)) {
      rig_.files.power_cut(random_());
    }
    rig_.restart();
    catalog_damaged_ = false;
  }

  bool agrees(const frame_key& key) {
    const auto read = rig_.log->read(key);
    if (fails_with(read, error_code::damaged)) {
      // A stray file, from a fault while a spare was named, also has the catalog rebuilt.
      return catalog_damaged_ || read.error().message.find("rebuilt") != std::string::npos;
    }
    return model_[key].now.contains(read ? std::optional{std::string{read->view()}} : std::nullopt);
  }

  bool reclaims_everything() {
    std::vector<frame_key> keys;
    std::ranges::transform(rig_.listing(), std::back_inserter(keys), &listed_frame::key);
    must(rig_.log->drop(keys));
    rig_.settle();
    return rig_.log->empty() && rig_.files.paths().size() <= 5;
  }

  std::mt19937_64 random_;
  journal_on<> rig_;
  std::map<frame_key, possibilities> model_;
  std::uint64_t version_ = 0;
  bool catalog_damaged_ = false;
};

TEST_CASE("no acknowledged frame is lost to power cuts, failing disks or a damaged catalog") {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    REQUIRE(model_run{seed, false}.holds());
  }
}

TEST_CASE("the model notices a disk that lies about syncing") {
  int caught = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    caught += model_run{seed, true}.holds() ? 0 : 1;
  }
  CHECK(caught >= 8);
}

}  // namespace
}  // namespace quipu
