#include "clients/cli/command_line.hpp"
#include "cluster/node/node.hpp"

int main(int argc, char** argv) {
  return quipu::run_command_line(argc, argv, quipu::run_node);
}
