#include "clients/cli/library_commands.hpp"

namespace quipu {

void declare_queue(const command_tree& /*commands*/) {}

}  // namespace quipu
