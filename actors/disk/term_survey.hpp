#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "messages/disk.capnp.h"
#include "messages/message.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Finds what a journal holds of the end of a term. See TermTail in disk.capnp.
class term_survey {
public:
  /// Gives nothing for a frame that is absent or damaged.
  using frame_source = std::function<std::optional<message>(const frame_key&)>;

  term_survey(journal& frames, frame_source read) : journal_{frames}, read_{std::move(read)} {}

  /// False if the catalog cannot be read: that must not pass for an empty lane.
  bool look_at(const lane& where);
  void write(wire::TermTail::Builder to);

private:
  /// True if an earlier frame of the lane may be uncommitted too.
  bool note(const message& frame);

  journal& journal_;
  frame_source read_;
  std::uint32_t committed_ = 0;
  std::vector<message> cuts_;
  std::vector<message> torn_;
  bool damaged_ = false;
};

}  // namespace quipu
