#pragma once

#include <string>

#include "messages/error.hpp"

namespace quipu {

/// Runs the node called `name` in the foreground. It returns only if the node cannot start: one
/// that has started ends the process itself.
result<int> run_node(const std::string& config_path, const std::string& name);

}  // namespace quipu
