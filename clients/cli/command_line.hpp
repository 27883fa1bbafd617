#pragma once

#include <functional>
#include <string>

#include "messages/error.hpp"

namespace quipu {

/// Runs one node in the foreground, and returns the process's exit status.
using node_runner =
    std::function<result<int>(const std::string& config_path, const std::string& name)>;

/// All of the `quipu` program. Clients see nothing of a node, so `main` passes that in.
int run_command_line(int argc, char** argv, const node_runner& run_node);

}  // namespace quipu
