#pragma once

#include "actors/gateway/front/call.hpp"

namespace quipu {

/// The most bytes that the body of a request with this head may have.
std::size_t body_limit(const http_request& head);

/// Answers the request, now or later.
void route(call& asked);

}  // namespace quipu
