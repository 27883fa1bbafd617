#include "storage/reclaimer.hpp"

namespace quipu {
namespace {

/// Appends wait while a step's frames are written.
constexpr std::size_t step_bytes = 512_KiB;
constexpr int stretches_per_step = 8;

}  // namespace

result<bool> reclaimer::free_one() {
  catalog& known = directory_.catalogued();
  const auto dead = std::ranges::find_if(known.segments(), [&](const auto& each) {
    return each.second.live_bytes == 0 && tiers_.tier_of(each.first) == tier_;
  });
  if (dead == known.segments().end()) {
    return false;
  }
  const segment freed = dead->first;
  if (freed == rewriting_) {
    scanner_.reset();
  }
  rewritten_.erase(freed);
  directory_.wait_for_pins();
  // The file goes first: one that the catalog did not know would be scanned back in.
  return (tier_ == tier::own ? supply_.give_back(freed, dead->second.used_bytes)
                             : tiers_.remove_archived(freed))
      .and_then([&] { return known.forget(freed); })
      .map([] { return true; });
}

result<bool> reclaimer::rewrite_some() {
  if (!scanner_) {
    const auto chosen = emptiest();
    if (!chosen) {
      return false;
    }
    auto opened = segment_scanner::open(tiers_.files_of(*chosen), *chosen);
    if (!opened) {
      return fail(opened.error());
    }
    scanner_ = std::move(*opened);
    rewriting_ = *chosen;
  }
  const auto moved = next_live_frames().and_then([&](const auto& live) { return move(live); });
  if (moved && scanner_->done()) {
    rewritten_.insert(rewriting_);
  }
  if (!moved || scanner_->done()) {
    scanner_.reset();
  }
  return moved.map([] { return true; });
}

std::optional<segment> reclaimer::emptiest() {
  std::optional<segment> chosen;
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (const auto& [name, space] : directory_.catalogued().segments()) {
    if (space.mostly_dead() && space.live_bytes < least && !rewritten_.contains(name) &&
        tiers_.tier_of(name) == tier_) {
      chosen = name;
      least = space.live_bytes;
    }
  }
  return chosen;
}

result<std::vector<located_frame>> reclaimer::next_live_frames() {
  std::vector<located_frame> live;
  std::size_t bytes = 0;
  for (int read = 0; read < stretches_per_step && bytes < step_bytes && !scanner_->done(); ++read) {
    auto found = scanner_->next();
    if (!found) {
      // One unreadable segment must not hold up all the others.
      rewritten_.insert(rewriting_);
      return found;
    }
    for (const auto& each : *found) {
      const auto current = directory_.catalogued().find(each.key);
      if (!current) {
        return fail(current.error());
      }
      if (*current == each.at) {
        bytes += live.emplace_back(each).at.size;
      }
    }
  }
  return live;
}

result<> reclaimer::move(const std::vector<located_frame>& live) {
  std::vector<frame> copies;
  std::vector<frame_key> keys;
  for (const auto& each : live) {
    auto payload = read_frame(tiers_.files_of(rewriting_), each);
    if (!payload) {
      return fail(payload.error());
    }
    copies.push_back({each.key, std::move(*payload), each.at.records});
    keys.push_back(each.key);
  }
  return writer_.relocate(std::move(copies)).and_then([&] { return directory_.uncatalog(keys); });
}

}  // namespace quipu
