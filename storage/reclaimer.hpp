#pragma once

#include <set>

#include "storage/appender.hpp"
#include "storage/frame_directory.hpp"

namespace quipu {

/// Gives back the space of dead frames in one tier. It works only while the catalog has caught up,
/// and on the thread that drops frames, so the one race left is with a replacement, which the
/// appender decides.
class reclaimer {
public:
  reclaimer(tiers& devices, tier served, frame_directory& directory, appender& writer,
            segment_supply& supply)
      : tiers_{devices}, tier_{served}, directory_{directory}, writer_{writer}, supply_{supply} {}

  /// Frees one segment that has no live frame. False if there is none.
  result<bool> free_one();
  /// Moves some live frames out of a segment that is more than half dead. False if there is none.
  result<bool> rewrite_some();
  /// What could not be read may have been the fault of the whole device.
  void try_all_again() { rewritten_.clear(); }

private:
  std::optional<segment> emptiest();
  result<std::vector<located_frame>> next_live_frames();
  result<> move(const std::vector<located_frame>& live);

  tiers& tiers_;
  tier tier_;
  frame_directory& directory_;
  appender& writer_;
  segment_supply& supply_;
  std::optional<segment_scanner> scanner_;
  segment rewriting_;
  /// What still lives in these is damaged, and leaves by being mended or dropped.
  std::set<segment> rewritten_;
};

}  // namespace quipu
