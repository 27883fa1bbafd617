#pragma once

#include <vector>

#include "actors/role.hpp"
#include "messages/order.capnp.h"

namespace quipu {

/// Requests for cut numbers that are served by one range. Each child gets one part of it, however
/// often it has asked.
class merged_requests {
public:
  void add(const address& child, std::uint32_t count);
  /// Answers the children, in the order in which they first asked, and forgets them.
  void split(std::uint32_t first, log_time time, outbox& out);

  std::uint32_t count() const { return count_; }

private:
  struct share {
    address child;
    std::uint32_t count = 0;
  };

  std::vector<share> shares_;
  std::uint32_t count_ = 0;
};

message ask_for_cuts(std::uint32_t count);

}  // namespace quipu
