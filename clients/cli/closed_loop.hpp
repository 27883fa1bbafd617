#pragma once

#include <functional>
#include <future>
#include <optional>

#include "clients/cli/latency_histogram.hpp"
#include "clients/cli/requests.hpp"

namespace quipu {

struct load_shape {
  std::uint64_t in_flight = 1;
  /// With a count, the load runs until that many operations are done, however long it takes.
  duration length{};
  std::optional<std::uint64_t> count;
};

struct measurement {
  /// Of the operations that succeeded.
  latency_histogram latencies;
  std::uint64_t bytes = 0;
  std::uint64_t errors = 0;
  std::optional<error> first_error;
  duration elapsed{};
  duration max_gap{};
};

/// Prints the figures, and fails with the first error if there was one. `noun` names the
/// operations.
result<> report(const invocation& run, std::string_view noun, const measurement& seen);

/// Starts an operation whenever one ends. It all runs on the client's I/O thread, with no lock.
class closed_loop {
public:
  /// Starts one operation, and sees that `succeeded` or `failed` is called when it ends.
  using operation = std::function<void(closed_loop& loop, instant started)>;

  static measurement run(client& cluster, const load_shape& shape, operation start);

  void succeeded(instant started, std::uint64_t bytes);
  void failed(const error& why);

private:
  closed_loop(const load_shape& shape, operation start);
  void refill(instant now);

  const load_shape& shape_;
  operation start_;
  instant began_;
  std::optional<instant> succeeded_at_;
  std::uint64_t unstarted_;
  std::uint64_t open_ = 0;
  bool refilling_ = false;
  measurement seen_;
  std::promise<void> finished_;
};

}  // namespace quipu
