#pragma once

#include <atomic>
#include <mutex>

#include "storage/journal.hpp"
#include "storage/open_segment.hpp"
#include "storage/recent_frames.hpp"
#include "storage/segment_supply.hpp"

namespace quipu {

/// The journal's one point of writing, so that of two frames with one key, the later in the files
/// is the newer. Safe to use from several threads.
class appender {
public:
  appender(file_system& files, segment_supply& supply, recent_frames& recent,
           std::uint64_t segment_bytes)
      : files_{files}, supply_{supply}, recent_{recent}, segment_bytes_{segment_bytes} {}

  /// Goes on after the last good frame in the uncatalogued segments. Returns the empty ones beyond.
  result<std::vector<segment>> resume(const std::vector<segment>& uncatalogued);
  result<> append(std::span<const frame> frames);
  /// Appends copies of catalogued frames, except those that have been replaced meanwhile.
  result<> relocate(std::vector<frame> frames);
  result<> reopen();

  /// Neither waits for a write.
  journal_status status() const;
  bool writes_small_groups() const;

private:
  result<> write(std::span<const frame> frames);
  result<> make_room(const frame& next);
  result<> begin_segment();

  file_system& files_;
  segment_supply& supply_;
  recent_frames& recent_;
  const std::uint64_t segment_bytes_;

  std::mutex writing_;
  std::optional<open_segment> head_;
  block_buffer staging_;
  bool lacks_segment_ = false;
  /// A moving average.
  std::atomic<std::uint64_t> group_bytes_ = 0;

  /// Changed only while `writing_` is held too.
  mutable std::mutex reporting_;
  journal_status status_;
};

}  // namespace quipu
