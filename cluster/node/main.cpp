#include <mimalloc.h>

#include "clients/cli/command_line.hpp"
#include "cluster/node/node.hpp"

int main(int argc, char** argv) {
  // Batches stream through the caches, and with small pages most reads of them would miss the TLB.
  mi_option_enable(mi_option_large_os_pages);
  return quipu::run_command_line(argc, argv, quipu::run_node);
}
