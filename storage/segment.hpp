#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/file_system.hpp"
#include "storage/frame.hpp"

// The journal's files, and the format of the frames in them. See docs/formats.md.

namespace quipu {

inline const std::string segment_folder = "journal";

/// One use of a segment file. Frames that an earlier use left behind do not match the salt.
struct segment {
  /// Frames in a segment with a higher number were written later.
  std::uint64_t number = 0;
  std::uint64_t salt = 0;

  std::string path() const;
  auto operator<=>(const segment&) const = default;
};

/// The size of every segment file.
result<std::map<segment, std::uint64_t>> list_segments(file_system& files);
std::uint64_t total_bytes(const std::map<segment, std::uint64_t>& sizes);
/// Deletes a file of the segments' folder for good. It need not exist.
result<> remove_from_journal(file_system& files, const std::string& path);

struct location {
  quipu::segment segment;
  /// Of the frame's header.
  std::uint64_t offset = 0;
  /// Of its payload.
  std::uint32_t size = 0;
  std::uint32_t records = 0;

  std::uint64_t end() const;
  bool operator==(const location&) const = default;
};

struct located_frame {
  frame_key key;
  location at;
};

constexpr std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// How much of a segment a payload takes, with its header.
std::uint64_t frame_bytes(std::size_t payload_bytes);
/// Fills `frame_bytes` of memory with the frame as it is to be stored at `at`.
void encode_frame(const frame& source, const location& at, char* into);
/// Any failure is `damaged`.
result<buffer> read_frame(file_system& files, const located_frame& stored);

/// Finds the good frames of a segment, a stretch at a time, stepping over anything else.
class segment_scanner {
public:
  /// A missing file has no frames.
  static result<segment_scanner> open(file_system& files, const segment& scanned);

  bool done() const { return offset_ >= size_; }
  /// The frames that start in the next stretch. Fails with `invalid` at one of a newer format.
  result<std::vector<located_frame>> next();

private:
  explicit segment_scanner(const segment& scanned) : segment_{scanned} {}

  /// Takes the bytes from `offset_` on, as far as they have been read.
  result<std::optional<located_frame>> good_frame_in(std::string_view bytes);

  segment segment_;
  std::unique_ptr<file> file_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  buffer stretch_;
};

struct segment_contents {
  /// In the order in which they were written.
  std::vector<located_frame> frames;
  /// The end of the block in which the last of them ends.
  std::uint64_t used_bytes = 0;
};

/// Also syncs the segment, since the process that wrote it may have died first.
result<segment_contents> scan_segment(file_system& files, const segment& scanned);

}  // namespace quipu
