#pragma once

#include <span>
#include <string_view>

#include "messages/limits.hpp"

namespace quipu {

class call;

struct http_route {
  std::string_view method;
  /// A name in braces stands for one segment, except that `{path}` takes all the rest.
  std::string_view pattern;
  void (*handle)(call&);
  /// Those that the query may have, separated by spaces.
  std::string_view parameters;
  std::size_t body_bytes = limits::record_bytes;
};

// Each library's are in its own folder.
std::span<const http_route> store_routes();
std::span<const http_route> queue_routes();
std::span<const http_route> flow_routes();
std::span<const http_route> relay_routes();

}  // namespace quipu
