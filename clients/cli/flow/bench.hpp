#pragma once

#include "clients/cli/library_commands.hpp"

namespace quipu::flow {

void declare_bench(const command_tree& commands);

}  // namespace quipu::flow
