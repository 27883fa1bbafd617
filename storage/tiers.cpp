#include "storage/tiers.hpp"

namespace quipu {

tier tiers::tier_of(const segment& name) const {
  const std::scoped_lock lock{mutex_};
  return archived_.contains(name) ? tier::archive : tier::own;
}

file_system& tiers::files_of(const segment& name) const {
  return tier_of(name) == tier::archive ? *archive_ : own_;
}

result<tiers::sizes> tiers::list() {
  return list_segments(own_).map([&](sizes here) {
    sizes all = archived_;
    all.merge(here);
    return all;
  });
}

result<segment_contents> tiers::scan(const segment& name) {
  auto contents = scan_segment(files_of(name), name);
  if (tier_of(name) == tier::archive && contents && contents->frames.empty()) {
    return bond_.check().and_then([&] { return scan_segment(*archive_, name); });
  }
  return contents;
}

void tiers::note_archived(const segment& name, std::uint64_t size) {
  const std::scoped_lock lock{mutex_};
  archived_[name] = size;
}

result<> tiers::remove_archived(const segment& name) {
  return remove_from_journal(*archive_, name.path()).map([&] {
    const std::scoped_lock lock{mutex_};
    archived_.erase(name);
  });
}

}  // namespace quipu
