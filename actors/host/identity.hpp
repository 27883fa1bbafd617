#pragma once

#include <string>

#include "messages/ids.hpp"

namespace quipu {

/// Who a node says it is when it meets another.
struct node_identity {
  std::string cluster;
  std::string name;
  node_id id{};
};

}  // namespace quipu
