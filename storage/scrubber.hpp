#pragma once

#include "storage/appender.hpp"
#include "storage/frame_reader.hpp"

namespace quipu {

/// Reads every frame in turn, so that damage is found while other nodes still have good copies.
/// It runs on the thread that reclaims, so no location changes under it.
class scrubber {
public:
  scrubber(const tiers& devices, frame_directory& directory, frame_reader& reader,
           const appender& writer)
      : tiers_{devices}, directory_{directory}, reader_{reader}, writer_{writer} {}

  result<scrub_progress> step(std::size_t bytes);

private:
  const tiers& tiers_;
  frame_directory& directory_;
  frame_reader& reader_;
  const appender& writer_;
  /// What is left of the pass.
  key_range unchecked_;
  /// A pass leaves out the segments that were begun after it, or it might never end.
  std::optional<std::uint64_t> last_segment_;
};

}  // namespace quipu
