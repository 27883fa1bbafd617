#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"

namespace quipu {

/// Where a node serves clients.
struct endpoint {
  std::string url;
  std::string host;
  std::string port;
};

/// Reads one or more of `http://host:port`, separated by commas.
result<std::vector<endpoint>> parse_endpoints(std::string_view urls);

}  // namespace quipu
