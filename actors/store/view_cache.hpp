#pragma once

#include "messages/store/records.hpp"
#include "storage/lru_cache.hpp"

namespace quipu::stores {

/// The views that a node keeps, for all colors. A patched object has a trail of recent ones,
/// because the results of patches are asked for a little out of order.
class view_cache {
public:
  explicit view_cache(std::size_t budget_bytes) : trails_{budget_bytes} {}

  /// The newest that starts at or before `floor`. Valid until the next `keep`.
  const view* find(const std::string& name, seqnum floor);
  void keep(const std::string& name, view state);
  std::size_t bytes() const { return trails_.bytes(); }

private:
  /// Oldest first.
  lru_cache<std::string, std::vector<view>> trails_;
};

}  // namespace quipu::stores
