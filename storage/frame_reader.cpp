#include "storage/frame_reader.hpp"

namespace quipu {
namespace {

/// Any more are found again once these have been mended.
constexpr std::size_t remembered_damage = 65536;

}  // namespace

result<buffer> frame_reader::read(const frame_key& key) {
  const auto pin = directory_.pin();
  return directory_.find(key).and_then([&](const std::optional<location>& at) -> result<buffer> {
    if (!at) {
      forget_damage({&key, 1});
      return fail(error_code::absent, "the journal has no such frame");
    }
    return read(located_frame{key, *at});
  });
}

result<buffer> frame_reader::read(const located_frame& stored) {
  auto payload = read_frame(tiers_.files_of(stored.at.segment), stored);
  const std::scoped_lock lock{mutex_};
  if (payload) {
    damaged_.erase(stored.key);
  } else {
    remember_damage(stored);
  }
  return payload;
}

result<std::vector<listed_frame>> frame_reader::list(const key_range& range, std::size_t limit) {
  const auto pin = directory_.pin();
  return directory_.list(range, limit).map([&](const std::vector<located_frame>& frames) {
    const std::scoped_lock lock{mutex_};
    std::vector<listed_frame> listing;
    listing.reserve(frames.size());
    for (const auto& each : frames) {
      const bool lost = directory_.is_lost(each.at);
      if (lost) {
        remember_damage(each);
      }
      listing.push_back({each.key, each.at.size, each.at.records, lost || is_damaged(each)});
    }
    return listing;
  });
}

std::vector<frame_key> frame_reader::damaged() const {
  const std::scoped_lock lock{mutex_};
  std::vector<frame_key> keys;
  for (const auto& [key, at] : damaged_) {
    if (directory_.recent().find(key).value_or(at) == at) {
      keys.push_back(key);
    }
  }
  return keys;
}

std::uint64_t frame_reader::take_damage_count() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(damage_found_, 0);
}

void frame_reader::forget_damage(std::span<const frame_key> keys) {
  const std::scoped_lock lock{mutex_};
  for (const auto& key : keys) {
    damaged_.erase(key);
  }
}

void frame_reader::remember_damage(const located_frame& stored) {
  if (!is_damaged(stored) && damaged_.size() < remembered_damage) {
    damaged_[stored.key] = stored.at;
    ++damage_found_;
  }
}

bool frame_reader::is_damaged(const located_frame& stored) const {
  const auto found = damaged_.find(stored.key);
  return found != damaged_.end() && found->second == stored.at;
}

}  // namespace quipu
