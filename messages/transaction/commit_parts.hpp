#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "messages/logbook.hpp"

namespace quipu {

/// Gathers what several libraries want in one entry, which is accepted or void as a whole.
struct commit_parts {
  std::vector<new_record> records;
  std::vector<guard> guards;

  void add(commit_parts more) {
    std::ranges::move(more.records, std::back_inserter(records));
    std::ranges::move(more.guards, std::back_inserter(guards));
  }
};

}  // namespace quipu
