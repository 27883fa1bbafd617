#pragma once

#include "storage/block_buffer.hpp"
#include "storage/segment.hpp"

namespace quipu {

/// The segment that takes the journal's writes.
class open_segment {
public:
  /// Writing goes on at `used_bytes`.
  static result<open_segment> open(file_system& files, const segment& name,
                                   std::uint64_t used_bytes);

  const segment& name() const { return name_; }
  std::uint64_t used_bytes() const { return used_bytes_; }
  bool fits(const frame& next) const;
  /// Lengthens the file, if need be, to hold `bytes` in all.
  result<> grow_to(std::uint64_t bytes);

  /// Writes and syncs, as one group, as many of the leading frames as fit. The first must.
  result<std::vector<located_frame>> write_group(std::span<const frame> frames,
                                                 block_buffer& staging);
  /// Zeroes the group that failed, lest some of it turn up later and pass for newer than it is.
  result<> erase_failed_group(file_system& files, block_buffer& staging);

private:
  open_segment() = default;

  std::vector<located_frame> place(std::span<const frame> frames) const;

  segment name_;
  std::unique_ptr<file> file_;
  std::uint64_t capacity_ = 0;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t failed_bytes_ = 0;
};

}  // namespace quipu
