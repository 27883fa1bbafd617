#pragma once

#include "messages/ids.hpp"

namespace quipu {

/// For hosts and carriers. A role is given the time, and never asks for it.
inline instant steady_now() {
  return std::chrono::floor<duration>(std::chrono::steady_clock::now());
}

}  // namespace quipu
