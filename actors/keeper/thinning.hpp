#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "messages/message.hpp"
#include "storage/frame.hpp"

namespace quipu {

/// One row of a manifest.
struct live_batch {
  frame_key key;
  std::uint32_t body_bytes = 0;
  /// Record i is live if bit i % 8 of byte i / 8 is set.
  std::string live;
};

/// Whether the stored copy is good and has every live record. Records only ever die, so a thinned
/// copy that has enough of them has the right ones, and need not be read.
bool is_complete(const listed_frame& stored, const live_batch& batch);
/// The same question about a copy that is at hand.
bool is_complete(const message& copy, const live_batch& batch);
/// Whether thinning should at least halve the stored copy.
bool is_mostly_dead(const listed_frame& stored, const live_batch& batch);
/// The live records alone, all of which `copy` must have.
message thinned(const message& copy, const live_batch& batch);

}  // namespace quipu
