#include "clients/cli/library_commands.hpp"

namespace quipu {

void declare_flow(const command_tree& /*commands*/) {}

}  // namespace quipu
