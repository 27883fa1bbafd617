#pragma once

#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "storage/file_system.hpp"
#include "tests/fakes/memory_file.hpp"

namespace quipu {

/// A disk in memory that fails in the ways that real ones do. It must outlive its open files.
class memory_file_system final : public file_system {
public:
  explicit memory_file_system(std::uint64_t seed = 0) : random_{seed} {}

  result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) override;
  result<std::map<std::string, std::uint64_t>> list(const std::string& folder) override;
  result<> rename(const std::string& from, const std::string& to) override;
  result<> remove(const std::string& path) override;
  result<> make_folder(const std::string& folder) override;
  result<> sync_folder(const std::string& folder) override;
  result<std::uint64_t> free_bytes() override;

  /// Drops, keeps, tears and reorders what was not synced, and turns the power on again. Files that
  /// were open stay unusable.
  void power_cut(std::uint64_t seed);
  /// The power fails in the middle of the `operations`th next change or sync, counting from 1. From
  /// then on every call fails, until `power_cut` settles what survived.
  void arm_power_cut(std::size_t operations);
  /// False once an armed power cut has struck.
  bool powered() const;

  /// A failing write may still store some of its bytes.
  void fail_writes(bool failing);
  void fail_syncs(bool failing);
  /// Syncs succeed and secure nothing.
  void lie_about_syncs(bool lying);

  static constexpr std::uint64_t unlimited = std::numeric_limits<std::int64_t>::max();
  /// Files cannot grow past this total. It may be below what they take already.
  void set_capacity(std::uint64_t bytes);
  std::uint64_t used_bytes() const;

  /// Of every file, in order.
  std::vector<std::string> paths() const;
  std::string contents(const std::string& path) const;
  /// Creates or replaces a file behind its user's back, for good.
  void set_contents(const std::string& path, std::string_view bytes);
  void flip_bit(const std::string& path, std::uint64_t bit);
  /// Flips a bit among the written bytes of a file whose path starts with `prefix`, and names it.
  std::optional<std::string> flip_random_bit(std::string_view prefix = "");
  /// Leaves an empty disk with the power on.
  void wipe();

private:
  class handle;
  using names = std::map<std::string, std::shared_ptr<memory_file>>;

  /// Creating has no `from`, and removing no `to`.
  struct name_change {
    std::string from;
    std::string to;
    std::shared_ptr<memory_file> target;

    void apply(names& folder) const;
  };

  result<> check_power() const;
  /// Counts an operation towards an armed power cut, and fails if that strikes.
  result<> count_operation();
  result<> begin_sync();
  result<> change_name(name_change change);
  result<> check_room(const memory_file& growing, std::uint64_t size) const;
  std::uint64_t total_size() const;

  mutable std::mutex mutex_;
  std::mt19937_64 random_;
  names names_;
  names synced_names_;
  std::vector<name_change> unsynced_names_;
  /// Rises with each power cut.
  std::uint64_t epoch_ = 0;
  std::size_t operations_left_ = 0;
  std::uint64_t capacity_ = unlimited;
  bool powered_ = true;
  bool failing_writes_ = false;
  bool failing_syncs_ = false;
  bool lying_ = false;
};

}  // namespace quipu
