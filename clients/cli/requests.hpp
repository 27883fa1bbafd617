#pragma once

#include <functional>
#include <limits>
#include <string>

#include <boost/json/object.hpp>

#include "clients/cpp/client.hpp"

namespace quipu {

/// What every client command is run with.
struct invocation {
  client& cluster;
  bool json = false;
  duration timeout{};
};

/// Sends an operator's command.
result<boost::json::object> ask(client& cluster, std::string name,
                                const boost::json::object& argument = {});
/// The color's entry in an answer to "status".
result<boost::json::object> status_of_color(client& cluster, std::string_view color);

inline constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

/// Reads page after page, until the range or `limit` records have been read.
result<> for_each_record(logbooks& books, query range, std::uint64_t limit,
                         const std::function<void(record&)>& take);

/// The prefix and a random suffix, for what must not collide with anything that exists.
std::string unique_name(std::string_view prefix);

}  // namespace quipu
