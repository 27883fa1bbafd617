#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "storage/segment.hpp"

namespace quipu {

/// Where the frames of the newest segments are, until the catalog takes over. Safe to use from
/// several threads, and never waits for a disk.
class recent_frames {
public:
  struct closed_segment {
    segment name;
    /// Only the frames that have been neither replaced nor dropped.
    segment_contents contents;
  };

  std::optional<location> find(const frame_key& key) const;
  std::vector<located_frame> list(const key_range& range, std::size_t limit) const;
  std::optional<frame_key> last_in(const key_range& range) const;
  std::optional<closed_segment> oldest_closed() const;

  void add(std::span<const located_frame> frames);
  void erase(std::span<const frame_key> keys);
  void close(const segment& full, std::uint64_t used_bytes);
  void forget_oldest_closed();

private:
  mutable std::mutex mutex_;
  std::map<frame_key, location> locations_;
  /// With the used bytes of each.
  std::deque<std::pair<segment, std::uint64_t>> closed_;
};

}  // namespace quipu
