#include "storage/frame_directory.hpp"

#include <algorithm>
#include <ranges>

#include "messages/limits.hpp"

namespace quipu {
namespace {

/// Opening a table writes to it, so a stuck one that still reads is better kept on a full disk.
constexpr std::uint64_t room_to_reopen_bytes = 64_KiB;

void keep_last_of_each_key(std::vector<located_frame>& frames) {
  std::reverse(frames.begin(), frames.end());
  std::ranges::stable_sort(frames, {}, &located_frame::key);
  frames.erase(std::ranges::unique(frames, {}, &located_frame::key).begin(), frames.end());
}

}  // namespace

// A frame enters the catalog before it leaves `recent_`, so each lookup asks in the other order.

result<std::optional<location>> frame_directory::find(const frame_key& key) {
  if (const auto at = recent_.find(key)) {
    return at;
  }
  return check_catalog().and_then([&] { return catalog_->find(key); });
}

result<std::vector<located_frame>> frame_directory::list(const key_range& range,
                                                         std::size_t limit) {
  const auto newer = recent_.list(range, limit);
  return check_catalog()
      .and_then([&] { return catalog_->list(range, limit); })
      .map([&](const std::vector<located_frame>& older) {
        std::vector<located_frame> all;
        std::ranges::set_union(newer, older, std::back_inserter(all), {}, &located_frame::key,
                               &located_frame::key);
        all.resize(std::min(all.size(), limit));
        return all;
      });
}

result<std::optional<frame_key>> frame_directory::last_in(const key_range& range) {
  const auto newer = recent_.last_in(range);
  return check_catalog()
      .and_then([&] {
        return catalog_->last_in({newer.value_or(range.first), range.last});
      })
      .map([&](const std::optional<frame_key>& older) { return older ? older : newer; });
}

bool frame_directory::is_lost(const location& at) const {
  const auto found = truncated_.find(at.segment);
  return found != truncated_.end() && at.end() > found->second;
}

std::size_t frame_directory::lost_segments() const {
  return std::ranges::count_if(truncated_, [&](const auto& each) {
    return catalog_ && catalog_->segments().contains(each.first) &&
           catalog_->segments().at(each.first).live_bytes > 0;
  });
}

result<std::vector<segment>> frame_directory::open(std::size_t newest) {
  const auto sizes = open_catalog(false).and_then([&] { return tiers_.list(); });
  if (!sizes) {
    return fail(sizes.error());
  }
  if (!catalog_->segments().empty()) {
    catalog_through_ = catalog_->segments().rbegin()->first.number;
  }
  // Whatever is archived is closed.
  if (!tiers_.archived().empty()) {
    catalog_through_ = std::max(catalog_through_, tiers_.archived().rbegin()->first.number);
  }
  std::vector<segment> uncatalogued;
  for (const auto& [name, size] : std::views::reverse(*sizes)) {
    if (name.number > catalog_through_ && uncatalogued.size() < newest) {
      uncatalogued.insert(uncatalogued.begin(), name);
    } else {
      catalog_through_ = std::max(catalog_through_, name.number);
    }
  }
  unused_number_ = (uncatalogued.empty() ? catalog_through_ : uncatalogued.back().number) + 1;
  return compare_catalog(*sizes).map([&] { return uncatalogued; });
}

result<bool> frame_directory::catch_up() {
  const auto worked = [] { return true; };
  if (!catalog_ || catalog_->corrupt() || catalog_->stuck()) {
    return reopen_catalog().map(worked);
  }
  if (!unscanned_.empty()) {
    return catalog_unscanned().map(worked);
  }
  const auto closed = recent_.oldest_closed();
  if (!closed) {
    return false;
  }
  return catalog_->add(closed->name, closed->contents).map([&] {
    catalog_through_ = closed->name.number;
    recent_.forget_oldest_closed();
    return true;
  });
}

result<> frame_directory::uncatalog(std::span<const frame_key> keys) {
  // A lookup that missed the frame's new place in `recent_` still needs the old one.
  wait_for_pins();
  return check_catalog().and_then([&] { return catalog_->erase(keys); });
}

result<> frame_directory::check_catalog() const {
  if (!catalog_ || !unscanned_.empty()) {
    return fail(error_code::damaged, "the journal's catalog is being rebuilt");
  }
  return {};
}

result<> frame_directory::open_catalog(bool afresh) {
  catalog_.reset();
  auto opened = (afresh ? catalog::destroy(tables_) : result<>{}).and_then([&] {
    return catalog::open(tables_);
  });
  if (!opened && opened.error().code == error_code::damaged && !afresh) {
    return open_catalog(true);
  }
  return std::move(opened).map(
      [&](std::unique_ptr<catalog> sound) { catalog_ = std::move(sound); });
}

result<> frame_directory::reopen_catalog() {
  if (tiers_.own().free_bytes().value_or(0) < room_to_reopen_bytes && catalog_ &&
      !catalog_->corrupt()) {
    return fail(error_code::no_space, "the disk has no room for the journal's catalog");
  }
  return tiers_.list().and_then([&](const segment_sizes& sizes) {
    const std::scoped_lock lock{pins_};
    const bool corrupt = catalog_ && catalog_->corrupt();
    auto compared = open_catalog(corrupt).and_then([&] { return compare_catalog(sizes); });
    rebuilds_ += corrupt || !unscanned_.empty() ? 1 : 0;
    return compared;
  });
}

result<> frame_directory::compare_catalog(const segment_sizes& sizes) {
  const auto& known = catalog_->segments();
  unscanned_.clear();
  for (const auto& [name, size] : sizes) {
    if (name.number <= catalog_through_ && !known.contains(name)) {
      unscanned_.push_back(name);
    }
  }
  // Segments are added in order, so that the newest frame of a key wins.
  if (!unscanned_.empty() && !known.empty() && unscanned_.front() < known.rbegin()->first) {
    return open_catalog(true).and_then([&] { return compare_catalog(sizes); });
  }
  truncated_.clear();
  for (const auto& [name, space] : known) {
    const std::uint64_t size = sizes.contains(name) ? sizes.at(name) : 0;
    if (size < space.used_bytes) {
      truncated_[name] = size;
    }
  }
  return {};
}

result<> frame_directory::catalog_unscanned() {
  const segment oldest = unscanned_.front();
  return tiers_.scan(oldest)
      .and_then([&](segment_contents contents) {
        keep_last_of_each_key(contents.frames);
        return catalog_->add(oldest, contents);
      })
      .map([&] {
        const std::scoped_lock lock{pins_};
        unscanned_.pop_front();
      });
}

}  // namespace quipu
