#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "messages/logbook.hpp"

namespace quipu::simulation {

/// A multi-color append, with what its sender and the wire tell of it.
struct spanning_append {
  std::size_t writer = 0;
  /// Of each record.
  std::vector<std::string> colors;
  /// One for each time that it was sent, which is more than once only with a key.
  std::vector<result<receipt>> outcomes;
  std::set<std::string> brokers;
};

/// A record as a color holds it.
struct held_record {
  seqnum seq{};
  std::size_t append = 0;
  std::size_t place = 0;
};

/// Of the colors that still exist.
using color_contents = std::map<std::string, std::vector<held_record>>;

/// Throws a `violation` unless each append is everywhere once or nowhere, as its outcomes say, and
/// in the order of its broker and of its writer. An append's index is its place in the order of
/// sending.
void check_relayed(const std::vector<spanning_append>& appends, const color_contents& held);

}  // namespace quipu::simulation
