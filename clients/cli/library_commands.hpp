#pragma once

#include <functional>

#include "clients/cli/command_syntax.hpp"
#include "clients/cli/requests.hpp"

namespace quipu {

using client_action = std::function<result<>(const invocation&)>;

/// Where a library declares its commands. What their options are read into must be kept alive by
/// their actions.
struct command_tree {
  command_syntax root;
  command_syntax bench;
  /// Adds a subcommand that takes --url, --json and --timeout, and connects before it acts.
  std::function<command_syntax(command_syntax parent, const std::string& name,
                               const std::string& help, client_action action)>
      client_command;
};

// Each library's are in its own folder.
void declare_store(const command_tree& commands);
void declare_queue(const command_tree& commands);
void declare_flow(const command_tree& commands);
void declare_relay(const command_tree& commands);

}  // namespace quipu
