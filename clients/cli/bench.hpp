#pragma once

#include "clients/cli/requests.hpp"

namespace quipu {

struct bench_options {
  std::uint64_t size = 1024;
  /// By default 2,048 appends, 256 reads, or one replay.
  std::optional<std::uint64_t> in_flight;
  duration length = std::chrono::seconds{4};
  std::optional<std::uint64_t> count;
  /// Reads and replays fill a new book whose name starts with this one, and delete it afterwards.
  std::string book = "bench";
  std::uint64_t books = 1;
  std::uint64_t tags = 1;
  std::uint64_t records = 50'000;
  /// A Ticket stands for the one that filling the book gave.
  consistency level = ticket{};
};

result<> bench_append(const invocation& run, const bench_options& options);
result<> bench_read(const invocation& run, const bench_options& options);
result<> bench_replay(const invocation& run, const bench_options& options);

}  // namespace quipu
