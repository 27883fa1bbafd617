#include "storage/recent_frames.hpp"

namespace quipu {

std::optional<location> recent_frames::find(const frame_key& key) const {
  const std::scoped_lock lock{mutex_};
  const auto found = locations_.find(key);
  return found == locations_.end() ? std::nullopt : std::optional{found->second};
}

std::vector<located_frame> recent_frames::list(const key_range& range, std::size_t limit) const {
  const std::scoped_lock lock{mutex_};
  std::vector<located_frame> frames;
  auto next = locations_.lower_bound(range.first);
  for (; frames.size() < limit && next != locations_.end() && next->first <= range.last; ++next) {
    frames.push_back({next->first, next->second});
  }
  return frames;
}

std::optional<frame_key> recent_frames::last_in(const key_range& range) const {
  const std::scoped_lock lock{mutex_};
  const auto beyond = locations_.upper_bound(range.last);
  if (beyond == locations_.begin() || std::prev(beyond)->first < range.first) {
    return std::nullopt;
  }
  return std::prev(beyond)->first;
}

std::optional<recent_frames::closed_segment> recent_frames::oldest_closed() const {
  const std::scoped_lock lock{mutex_};
  if (closed_.empty()) {
    return std::nullopt;
  }
  closed_segment oldest{closed_.front().first, {.used_bytes = closed_.front().second}};
  for (const auto& [key, at] : locations_) {
    if (at.segment == oldest.name) {
      oldest.contents.frames.push_back({key, at});
    }
  }
  return oldest;
}

void recent_frames::add(std::span<const located_frame> frames) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [key, at] : frames) {
    locations_.insert_or_assign(key, at);
  }
}

void recent_frames::erase(std::span<const frame_key> keys) {
  const std::scoped_lock lock{mutex_};
  for (const auto& key : keys) {
    locations_.erase(key);
  }
}

void recent_frames::close(const segment& full, std::uint64_t used_bytes) {
  const std::scoped_lock lock{mutex_};
  closed_.emplace_back(full, used_bytes);
}

void recent_frames::forget_oldest_closed() {
  const std::scoped_lock lock{mutex_};
  const segment oldest = closed_.front().first;
  std::erase_if(locations_, [&](const auto& each) { return each.second.segment == oldest; });
  closed_.pop_front();
}

}  // namespace quipu
