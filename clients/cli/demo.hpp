#pragma once

#include "messages/error.hpp"

namespace quipu {

/// A narrated tour of a real three-node cluster. It succeeds only if all that it says has held.
result<> run_demo();

}  // namespace quipu
