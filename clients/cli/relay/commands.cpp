#include "clients/cli/library_commands.hpp"

namespace quipu {

void declare_relay(const command_tree& /*commands*/) {}

}  // namespace quipu
