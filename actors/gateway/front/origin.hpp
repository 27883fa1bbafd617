#pragma once

#include "actors/gateway/front/http.hpp"
#include "messages/error.hpp"

namespace quipu {

/// Refuses what a browser sends for a page from elsewhere, also one whose name has been pointed at
/// loopback.
result<> check_origin(const http_request& request);

}  // namespace quipu
