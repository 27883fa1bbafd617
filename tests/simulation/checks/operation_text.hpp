#pragma once

#include "tests/simulation/checks/history.hpp"

namespace quipu::simulation {

/// As `term.counter`.
std::string text_of(seqnum seq);
/// The request, and the reply if there is one, on one line.
std::string text_of(const operation& done);

/// Like `demand`, and the complaint quotes the operation.
inline void demand_of(const operation& done, bool holds, promise which, const char* otherwise) {
  if (!holds) {
    throw violation{which, fmt::format("{}: {}", otherwise, text_of(done))};
  }
}

}  // namespace quipu::simulation
