#pragma once

#include <functional>
#include <string_view>

#include "messages/error.hpp"
#include "messages/steady_clock.hpp"

namespace quipu {

/// From now on the first SIGINT or SIGTERM only sets `interrupted`, so that a command can clean up.
void catch_interruptions();
bool interrupted();

/// Asks `reached` until it says yes or fails, or the wait is interrupted. If `patience` runs out,
/// the error is `unavailable` and names `what`.
result<> wait_until(std::string_view what, duration patience,
                    const std::function<result<bool>()>& reached);

}  // namespace quipu
