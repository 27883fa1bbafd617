#pragma once

#include <chrono>

#include "storage/file_system.hpp"

namespace quipu {

/// Keeps a device that hangs from holding up its callers. Calls run one at a time on a thread of
/// their own. One that outlasts `patience` fails with `io_failed`, though it may yet take effect,
/// and so does every later one, at once, until it has ended. Not for direct files.
std::unique_ptr<file_system> impatient(std::unique_ptr<file_system> device,
                                       std::chrono::milliseconds patience);

}  // namespace quipu
