#pragma once

#include <shared_mutex>

#include "storage/catalog.hpp"
#include "storage/recent_frames.hpp"
#include "storage/tiers.hpp"

namespace quipu {

/// Where every frame is: in memory for the newest segments, and in the catalog for the rest. While
/// the catalog is being rebuilt, whatever depends on it fails with `damaged`.
///
/// Any thread may look frames up while it holds a `pin`. The rest is for one thread at a time,
/// which needs no pin and must hold none.
class frame_directory {
public:
  frame_directory(tiers& devices, table_store& tables) : tiers_{devices}, tables_{tables} {}

  /// While it is held, no location that was found is forgotten or written over.
  std::shared_lock<std::shared_mutex> pin() { return std::shared_lock{pins_}; }
  result<std::optional<location>> find(const frame_key& key);
  result<std::vector<located_frame>> list(const key_range& range, std::size_t limit);
  result<std::optional<frame_key>> last_in(const key_range& range);
  /// Whether the frame's file was missing or too short when the catalog was opened.
  bool is_lost(const location& at) const;
  recent_frames& recent() { return recent_; }

  /// Returns the segments that are too new for the catalog, in order: at most `newest` of them.
  result<std::vector<segment>> open(std::size_t newest);
  /// Above that of every segment that there was on opening.
  std::uint64_t unused_number() const { return unused_number_; }
  /// How many times the catalog has had to be rebuilt since opening. Any thread may ask.
  std::uint32_t rebuilds() const { return rebuilds_; }
  /// One step towards a sound catalog of every closed segment. False if there was none to take.
  result<bool> catch_up();
  /// Whether the catalog can be read, and covers all that it did before.
  bool is_sound() const { return check_catalog() && !catalog_->corrupt(); }
  /// Whether `catch_up` has nothing to do. Until then, a segment may be both recent and catalogued.
  bool has_caught_up() { return is_sound() && !catalog_->stuck() && !recent_.oldest_closed(); }
  /// How many segments with live frames were missing or too short when the catalog was opened.
  std::size_t lost_segments() const;
  /// Only while it is sound.
  catalog& catalogued() { return *catalog_; }
  /// Takes the frames out of the catalog alone. Each key at most once.
  result<> uncatalog(std::span<const frame_key> keys);
  void wait_for_pins() { const std::scoped_lock lock{pins_}; }

private:
  using segment_sizes = std::map<segment, std::uint64_t>;

  result<> check_catalog() const;
  result<> open_catalog(bool afresh);
  result<> reopen_catalog();
  /// Notes which files the catalog should cover but does not, and which have lost their frames.
  result<> compare_catalog(const segment_sizes& sizes);
  result<> catalog_unscanned();

  tiers& tiers_;
  table_store& tables_;
  recent_frames recent_;
  std::uint64_t unused_number_ = 1;
  std::atomic<std::uint32_t> rebuilds_ = 0;
  /// The segments through this number belong in the catalog.
  std::uint64_t catalog_through_ = 0;

  /// Held alone to change what follows.
  std::shared_mutex pins_;
  std::unique_ptr<catalog> catalog_;
  std::deque<segment> unscanned_;
  segment_sizes truncated_;
};

}  // namespace quipu
