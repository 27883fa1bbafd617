#pragma once

#include <string_view>

#include "messages/logbook.hpp"

// Parsers of the values that only the command line has. The rest are in messages/spelling.hpp.

namespace quipu {

struct number_between {
  std::uint64_t least = 0;
  std::uint64_t most = 0;

  result<std::uint64_t> operator()(std::string_view text) const;
};

result<std::uint64_t> parse_record_size(std::string_view text);
result<duration> parse_timeout(std::string_view text);
/// Reads `4` or `0.5`.
result<duration> parse_seconds(std::string_view text);
/// Reads `latest` or `stale`; or `ticket`, which gives an empty one.
result<consistency> parse_level(std::string_view text);
/// Reads `latest` or `stale`, or the text of a Ticket.
result<consistency> parse_consistency(std::string_view text);

}  // namespace quipu
