#pragma once

#include "clients/cli/requests.hpp"

namespace quipu::stores::cli {

struct load_options {
  std::string store = "bench";
  std::uint64_t keys = 100'000;
  std::uint64_t size = 1024;
  std::optional<std::uint64_t> in_flight;
  duration length = std::chrono::seconds{4};
  std::optional<std::uint64_t> count;
  /// For cold reads: how many patches the object gets first.
  std::uint64_t writes = 100;
};

result<> bench_put(const invocation& run, const load_options& load);
result<> bench_get(const invocation& run, const load_options& load);
result<> bench_transfer(const invocation& run, const load_options& load);
result<> bench_increment(const invocation& run, const load_options& load);
result<> bench_cold(const invocation& run, const load_options& load);

}  // namespace quipu::stores::cli
