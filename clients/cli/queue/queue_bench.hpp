#pragma once

#include "clients/cli/requests.hpp"

namespace quipu::queues {

struct bench_shape {
  std::string queue = "bench";
  std::uint64_t size = 1024;
  /// Messages that have been pushed and not yet acknowledged.
  std::uint64_t in_flight = 8192;
  /// Of a claim, and of its acknowledgement.
  std::uint64_t batch = 256;
  /// Claims that may be open at once.
  std::uint64_t consumers = 16;
  duration length = std::chrono::seconds{4};
  std::optional<std::uint64_t> count;
  /// Messages that are pushed first, and whose number stays waiting.
  std::uint64_t depth = 0;
  /// Measures the pushes alone.
  bool fill = false;
};

result<> run_bench(const invocation& run, const bench_shape& shape);

}  // namespace quipu::queues
