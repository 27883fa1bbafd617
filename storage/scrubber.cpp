#include "storage/scrubber.hpp"

namespace quipu {
namespace {

/// What reading the smallest frame, and listing any, is taken to cost.
constexpr std::size_t least_read_bytes = 16_KiB;
constexpr std::size_t listing_bytes = 256;
/// Each may be a seek on a slow device, and the keeper has other work.
constexpr int archived_reads_per_step = 8;

}  // namespace

result<scrub_progress> scrubber::step(std::size_t bytes) {
  if (!last_segment_) {
    last_segment_ = std::max(writer_.status().segment, directory_.unused_number());
  }
  const std::size_t limit = bytes / least_read_bytes + 1;
  return directory_.list(unchecked_, limit).map([&](const std::vector<located_frame>& frames) {
    scrub_progress progress;
    int archived_reads = 0;
    for (const auto& each : frames) {
      if (progress.bytes > bytes || archived_reads == archived_reads_per_step) {
        return progress;
      }
      progress.bytes += listing_bytes;
      if (each.at.segment.number <= *last_segment_) {
        std::ignore = reader_.read(each);
        archived_reads += tiers_.tier_of(each.at.segment) == tier::archive ? 1 : 0;
        progress.bytes += std::max<std::size_t>(each.at.size, least_read_bytes);
      }
      unchecked_.first = after(each.key);
    }
    progress.finished = frames.size() < limit;
    if (progress.finished) {
      unchecked_ = {};
      last_segment_.reset();
    }
    return progress;
  });
}

}  // namespace quipu
