#pragma once

#include <set>

#include "storage/reclaimer.hpp"

namespace quipu {

/// Moves the oldest segments to the archive, and reclaims space there. A segment keeps its name, so
/// the catalog does not change. It runs on the thread that reclaims, while the catalog is sound.
class archiver {
public:
  archiver(tiers& devices, frame_directory& directory, appender& writer, segment_supply& supply,
           const journal_options& options);

  /// Finds the archived segments, and what a move that was cut short has left.
  result<> open();
  /// One bounded step. False if there was none to take.
  result<bool> step();

private:
  struct transfer {
    segment name;
    std::uint64_t size = 0;
    std::uint64_t copied = 0;
    std::uint64_t verified = 0;
  };

  result<> take_stock(const tiers::sizes& archived);
  result<bool> delete_leftover();
  result<bool> release_original();
  result<bool> free_dead();
  result<bool> move_some();
  result<bool> rewrite_some();

  bool is_short_of_space();
  bool is_worth_moving(const segment& name);
  result<std::optional<transfer>> choose();
  result<> advance();
  result<buffer> read_original(std::uint64_t offset);
  result<> copy_stretch();
  result<> verify_stretch();
  result<> publish();

  tiers& tiers_;
  frame_directory& directory_;
  segment_supply& supply_;
  reclaimer reclaiming_;
  const std::uint64_t after_bytes_;
  const std::uint64_t least_free_bytes_;
  const std::uint64_t stretch_bytes_;

  std::optional<transfer> moving_;
  /// Paths in the archive that have to go before the next move.
  std::set<std::string> leftovers_;
  /// Archived segments that are still on the journal's own device too.
  std::set<segment> originals_;
  /// These could not be read, and must not hold up the others.
  std::set<segment> unreadable_;
};

}  // namespace quipu
