#include "cluster/node/process.hpp"

#include <csignal>

#include <sys/resource.h>

namespace quipu {
namespace {

void raise_descriptor_limit() {
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
  }
}

}  // namespace

void prepare_process() {
  // A closed pipe, or a file at its size limit, is then an error from the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  raise_descriptor_limit();
}

}  // namespace quipu
