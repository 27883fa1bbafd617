#pragma once

#include <atomic>
#include <map>

#include "storage/segment.hpp"
#include "storage/table.hpp"

namespace quipu {

struct segment_space {
  std::uint64_t used_bytes = 0;
  /// Of the frames that the catalog places there.
  std::uint64_t live_bytes = 0;

  bool mostly_dead() const { return 2 * live_bytes < used_bytes; }
};

/// The table that says where the frames of closed segments are. Any thread may look frames up;
/// everything else is for one thread at a time.
class catalog {
public:
  /// Fails with `damaged` if the table must be destroyed.
  static result<std::unique_ptr<catalog>> open(table_store& tables);
  static result<> destroy(table_store& tables);

  result<std::optional<location>> find(const frame_key& key);
  result<std::vector<located_frame>> list(const key_range& range, std::size_t limit);
  result<std::optional<frame_key>> last_in(const key_range& range);

  /// Whether any call has found the table damaged.
  bool corrupt() const { return corrupt_; }
  /// Whether a write has failed, so that the table has to be reopened.
  bool stuck() const { return stuck_; }
  const std::map<segment, segment_space>& segments() const { return segments_; }

  /// Adds a segment that is newer than all others. Its frames, each key once, replace any others.
  result<> add(const segment& closed, const segment_contents& contents);
  /// Each key at most once.
  result<> erase(std::span<const frame_key> keys);
  /// Only one with no live bytes.
  result<> forget(const segment& freed);
  /// Clears away erased rows, which seeks have to walk over, if there are many. Says if it did.
  bool compact_if_due();

private:
  struct edit {
    std::vector<row_change> rows;
    std::map<segment, segment_space> segments;
  };

  explicit catalog(std::unique_ptr<table> rows) : table_{std::move(rows)} {}

  result<> load_segments();
  /// Takes the key's frame, if there is one, off its segment's live bytes. Says if there was.
  result<bool> release(const frame_key& key, edit& changes);
  result<> commit(edit changes);
  tl::unexpected<error> noted(error why);

  std::unique_ptr<table> table_;
  std::map<segment, segment_space> segments_;
  std::atomic<bool> corrupt_ = false;
  bool stuck_ = false;
  std::size_t erased_rows_ = 0;
  key_range erased_;
};

}  // namespace quipu
