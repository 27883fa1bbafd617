#pragma once

#include <deque>

#include "actors/store/known_store.hpp"

namespace quipu::stores {

/// Where a replay starts.
struct footing {
  view base;
  /// The records that follow it, oldest first. They are all there are through `through`.
  std::deque<record> records;
  seqnum through{};
};

/// Goes back from `floor` to the nearest whole state of an object: a put, a deletion, a snapshot, a
/// view in auxiliary data, or `known`. Fails with `trimmed` if what it needs may be gone.
void seek(shared_store store, std::string tag, seqnum floor, std::optional<view> known,
          callback<footing> done);

/// The state that a put or a deletion leaves, whatever came before.
std::optional<view> state_set_by(const record& stored);

}  // namespace quipu::stores
