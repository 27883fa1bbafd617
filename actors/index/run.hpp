#pragma once

#include <bit>
#include <span>
#include <string_view>
#include <vector>

#include "messages/ids.hpp"

namespace quipu {

/// Records of one stream that have consecutive seqnums and lie together in one batch. The index is
/// made of runs, and stores them just as they are laid out here.
struct run {
  seqnum first{};
  log_time time{};
  std::uint32_t batch = 0;
  /// Of the bodies. A part of a run is given its share by count.
  std::uint32_t bytes = 0;
  /// Of the first record in the batch.
  std::uint16_t index = 0;
  std::uint16_t count = 0;
  shard_id shard{};
  /// Trimming this stream past the records frees them. Any other stream only names them.
  bool owns = false;
  std::uint8_t reserved = 0;

  seqnum last() const { return after(first, count - 1U); }
  frame_key batch_in(color_id color) const { return {{color, term_of(first), shard}, batch}; }

  /// The records in [from, through], of which there must be one.
  run slice(seqnum from, seqnum through) const {
    const std::uint64_t start = raw(std::max(from, first)) - raw(first);
    const std::uint64_t end = raw(std::min(through, last())) - raw(first) + 1;
    run part = *this;
    part.first = after(first, start);
    part.index += start;
    part.count = end - start;
    part.bytes = bytes * end / count - bytes * start / count;
    return part;
  }

  bool operator==(const run&) const = default;
};

static_assert(sizeof(run) == 32 && std::endian::native == std::endian::little);

inline std::string_view bytes_of(std::span<const run> runs) {
  return {reinterpret_cast<const char*>(runs.data()), runs.size_bytes()};
}

inline std::vector<run> runs_from(std::string_view bytes) {
  std::vector<run> runs(bytes.size() / sizeof(run));
  bytes.copy(reinterpret_cast<char*>(runs.data()), runs.size() * sizeof(run));
  return runs;
}

}  // namespace quipu
