#pragma once

#include <absl/container/flat_hash_set.h>

#include "tests/fakes/memory_file_system.hpp"
#include "tests/fakes/memory_tables.hpp"
#include "tests/simulation/world/payload.hpp"

namespace quipu::simulation {

/// A node's storage as its process sees it. It counts writes, notes which records have been synced,
/// and can cut the process off between any two calls.
class disk final : public file_system, public table_store {
public:
  explicit disk(std::uint64_t seed) : files{seed}, archive{~seed} {}

  result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) override;
  result<std::map<std::string, std::uint64_t>> list(const std::string& folder) override;
  result<> rename(const std::string& from, const std::string& to) override;
  result<> remove(const std::string& path) override;
  result<> make_folder(const std::string& folder) override;
  result<> sync_folder(const std::string& folder) override;
  result<std::uint64_t> free_bytes() override;

  bool exists(const std::string& name) override;
  result<std::unique_ptr<table>> open(const std::string& name) override;
  result<> destroy(const std::string& name) override;

  /// The `changes`th change from now and all after it fail, and touch nothing. 0 lets all through.
  void set_fuse(std::uint64_t changes) { blows_at_ = changes == 0 ? 0 : changes_ + changes; }
  bool blown() const { return blows_at_ != 0 && changes_ >= blows_at_; }
  void blow() { blows_at_ = ++changes_; }

  void lose_power(std::uint64_t seed);
  void wipe();

  /// Writes, syncs and changes of names, ever attempted.
  std::uint64_t changes() const { return changes_; }
  bool has_ever_synced(record_id id) const { return synced_.contains(id); }

  /// The records whose first bytes are in the files now, sorted.
  std::vector<record_id> records() const;

  memory_file_system files;
  /// A second device, which fails with the first.
  memory_file_system archive;
  memory_tables tables;
  /// Set when bits have been flipped, which its node may not know yet, until it is wiped.
  bool decayed = false;

private:
  class watched_file;
  class watched_table;

  result<> begin_change();
  void note_synced(std::vector<record_id>& records);

  std::uint64_t changes_ = 0;
  std::uint64_t blows_at_ = 0;
  /// By path.
  std::map<std::string, std::shared_ptr<std::vector<record_id>>> unsynced_;
  absl::flat_hash_set<record_id> synced_;
};

}  // namespace quipu::simulation
