#pragma once

#include <cstdint>
#include <limits>

#include "messages/buffer.hpp"
#include "messages/ids.hpp"

namespace quipu {

/// What the journal stores.
struct frame {
  frame_key key;
  buffer bytes;
  /// How many records the bytes hold. The journal only repeats it in listings.
  std::uint32_t records = 0;
};

struct listed_frame {
  frame_key key;
  std::uint32_t size = 0;
  std::uint32_t records = 0;
  /// Known to be unreadable. A frame that nobody has read may be so too.
  bool damaged = false;
};

inline constexpr std::uint32_t max_frame_number = std::numeric_limits<std::uint32_t>::max();
inline constexpr term_id max_term{std::numeric_limits<std::uint32_t>::max()};

/// Includes both ends. By default, every key.
struct key_range {
  frame_key first;
  frame_key last{{color_id{std::numeric_limits<std::uint32_t>::max()}, max_term, metalog_shard},
                 max_frame_number};

  static key_range of(const lane& whole) { return {{whole, 0}, {whole, max_frame_number}}; }
  static key_range of(color_id color, term_id first, term_id last) {
    return {{{color, first, shard_id{0}}, 0}, {{color, last, metalog_shard}, max_frame_number}};
  }

  bool contains(const frame_key& key) const { return first <= key && key <= last; }
};

/// The next key in the same lane. No lane is ever long enough to reach `max_frame_number`.
inline frame_key after(const frame_key& key) {
  return {key.lane, key.number + 1};
}

}  // namespace quipu
