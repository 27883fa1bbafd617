#pragma once

#include <mutex>

#include "storage/frame_directory.hpp"

namespace quipu {

/// Reads and lists frames, and remembers which are damaged. Safe to use from several threads.
class frame_reader {
public:
  frame_reader(const tiers& devices, frame_directory& directory)
      : tiers_{devices}, directory_{directory} {}

  result<buffer> read(const frame_key& key);
  /// The caller sees to it that the location stays valid.
  result<buffer> read(const located_frame& stored);
  result<std::vector<listed_frame>> list(const key_range& range, std::size_t limit);

  std::vector<frame_key> damaged() const;
  std::uint64_t take_damage_count();
  /// The frames have been dropped or replaced.
  void forget_damage(std::span<const frame_key> keys);

private:
  /// These two need `mutex_` held.
  void remember_damage(const located_frame& stored);
  bool is_damaged(const located_frame& stored) const;

  const tiers& tiers_;
  frame_directory& directory_;
  mutable std::mutex mutex_;
  /// A mark counts only while the key is still at that location.
  std::map<frame_key, location> damaged_;
  std::uint64_t damage_found_ = 0;
};

}  // namespace quipu
