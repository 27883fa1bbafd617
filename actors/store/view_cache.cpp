#include "actors/store/view_cache.hpp"

#include <algorithm>

namespace quipu::stores {

constexpr std::size_t trail_views = 32;
constexpr std::size_t trail_bytes = 8_KiB;
/// Only an object that has had this many patches keeps two views whatever their size.
constexpr std::uint64_t hot_patches = 1024;

const view* view_cache::find(const std::string& name, seqnum floor) {
  const auto* trail = trails_.find(name);
  if (trail == nullptr) {
    return nullptr;
  }
  const auto later = std::ranges::upper_bound(*trail, floor, {}, &view::tail);
  return later == trail->begin() ? nullptr : &*std::prev(later);
}

void view_cache::keep(const std::string& name, view state) {
  std::vector<view> trail;
  if (auto* known = trails_.find(name)) {
    trail = std::move(*known);
  }
  // One that ends no later and starts no earlier is outdone, as when its tail has been collected.
  std::erase_if(trail, [&](const view& each) {
    return each.tail >= state.tail && each.through <= state.through;
  });
  trail.insert(std::ranges::lower_bound(trail, state.tail, {}, &view::tail), std::move(state));
  const std::uint64_t patches = trail.back().patches;
  const std::size_t fitting = std::min(trail_bytes / (trail.back().bytes() + 1), trail_views);
  const std::size_t least = patches >= hot_patches ? 2 : 1;
  const std::size_t kept = std::min(trail.size(), std::max(least, std::min(fitting, patches)));
  trail.erase(trail.begin(), trail.end() - static_cast<std::ptrdiff_t>(kept));
  std::size_t bytes = 0;
  for (const view& each : trail) {
    bytes += each.bytes() + sizeof(view);
  }
  trails_.put(name, std::move(trail), bytes + 2 * name.size());
}

}  // namespace quipu::stores
