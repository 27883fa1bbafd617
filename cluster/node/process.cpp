#include "cluster/node/process.hpp"

#include <csignal>

#include <malloc.h>
#include <sys/resource.h>

#include "messages/limits.hpp"

namespace quipu {
namespace {

void raise_descriptor_limit() {
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
  }
}

/// By default each batch's buffer would be mapped, faulted in page by page, and unmapped again.
void keep_large_blocks() {
  mallopt(M_MMAP_THRESHOLD, 16_MiB);
  mallopt(M_TRIM_THRESHOLD, 64_MiB);
  mallopt(M_TOP_PAD, 4_MiB);
  mallopt(M_ARENA_MAX, 2);
}

}  // namespace

void prepare_process() {
  // A closed pipe, or a file at its size limit, is then an error from the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  raise_descriptor_limit();
  keep_large_blocks();
}

}  // namespace quipu
