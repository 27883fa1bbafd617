#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "messages/limits.hpp"
#include "storage/file_system.hpp"
#include "storage/frame.hpp"
#include "storage/table.hpp"

namespace quipu {

/// A slower device for old segments.
struct archive_options {
  /// Rooted at the archive's folder, or null if there is none. It must outlive the journal.
  file_system* files = nullptr;
  /// Segments move while the journal's own device holds more than this, or is short of space.
  std::uint64_t after_bytes = 0;
  /// How messages name the folder, and whose it is.
  std::string folder;
  std::string owner;
};

struct journal_options {
  std::size_t segment_bytes = 32_MiB;
  /// Space counts as low from when this much is free until a segment more is.
  std::size_t reserve_bytes = 256_MiB;
  /// Of the segments' salts. It must differ each time that a journal is opened.
  std::uint64_t seed = 0;
  archive_options archive;
};

struct journal_status {
  /// 1 at first. It rises with each `reopen`, and when the catalog has to be rebuilt, since a scan
  /// lists no damaged frame.
  std::uint32_t opening = 1;
  /// Set from a failed write until `reopen`.
  std::optional<error> failure;
  /// The number of the segment that takes writes, or 0. A change gives `maintain` work.
  std::uint64_t segment = 0;
};

struct journal_space {
  std::uint64_t free_bytes = 0;
  bool low = false;
};

struct archive_usage {
  std::size_t segments = 0;
  std::uint64_t bytes = 0;
};

struct scrub_progress {
  /// What the step cost, as bytes read.
  std::size_t bytes = 0;
  /// The next step begins another pass.
  bool finished = false;
};

/// A node's frames, by key, in checksummed segment files. Safe to use from several threads; reading
/// never waits for a sync. It starts no thread and reads no clock: someone must call `maintain`.
class journal {
public:
  /// `files` and `tables` must outlive the journal. Whatever it holds is synced on return. Fails if
  /// segments have been archived and that archive is not at hand.
  static result<std::shared_ptr<journal>> open(file_system& files, table_store& tables,
                                               journal_options options);
  ~journal();

  /// On return the frames are synced and readable, and replace any with the same keys. A failure
  /// may leave some of them stored. After a failed write, nothing is written until `reopen`.
  result<> append(std::span<const frame> frames);
  /// Erases what a failed write left behind. Fails while the journal still could not append.
  result<> reopen();

  /// Fails with `absent` only if the key is not listed, and with `damaged` if its frame is bad.
  result<buffer> read(const frame_key& key);
  /// The first `limit` frames of the range, in order.
  result<std::vector<listed_frame>> list(const key_range& range, std::size_t limit);
  result<std::optional<frame_key>> last_in(const key_range& range);
  /// True only if the journal is known to hold no frame.
  bool empty();
  /// The frames that were found bad, and have been neither replaced nor dropped since, in order.
  std::vector<frame_key> damaged() const;
  /// How many frames have joined `damaged` since the last call.
  std::uint64_t take_damage_count();
  journal_status status() const;
  result<journal_space> space();
  /// The size of the segment files on its own device, spares included. It has to list them.
  result<std::uint64_t> usage();
  /// Nothing if the journal has no archive.
  std::optional<archive_usage> archived();
  /// How many segment files were found missing or short, and still have frames to be mended.
  std::size_t lost_segments();
  /// False if replacing the frame would free nothing here, and the reserve is near.
  bool has_room_to_mend(const frame_key& key);

  /// One bounded step of cataloguing, preparing spares or reclaiming. False if there was none.
  result<bool> maintain();
  /// One bounded step of moving segments to the archive, or of reclaiming there. False if there was
  /// none. A failure affects nothing else.
  result<bool> archive();
  /// Like `append`, but slower, and the space of the replaced frames can be reclaimed at once.
  result<> replace(std::span<const frame> frames);
  /// A dropped frame may be listed again after a restart, or once the catalog has been rebuilt.
  result<> drop(std::span<const frame_key> keys);
  /// Checks the next frames, for about `bytes` of reading. The bad ones join `damaged`.
  result<scrub_progress> scrub(std::size_t bytes);

private:
  struct parts;
  explicit journal(std::unique_ptr<parts> opened);

  std::unique_ptr<parts> parts_;
};

}  // namespace quipu
