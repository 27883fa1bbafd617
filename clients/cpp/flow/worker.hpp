#pragma once

#include <thread>

#include "clients/cpp/flow/executor.hpp"
#include "clients/cpp/logbooks.hpp"

namespace quipu::flow {

/// Executes the runs of some flows from now until it is destroyed. The functions share one thread,
/// each with a stack of 256 KiB, and the bodies of steps run on others.
class worker {
public:
  /// `cluster` is a client, which must outlive the worker.
  worker(const logbooks& cluster, std::vector<flow_definition> flows, worker_options options = {});
  worker(worker&&) = delete;
  /// Lets the bodies that are running end, and gives its runs back.
  ~worker();

private:
  class loop;

  std::unique_ptr<loop> loop_;
  std::thread thread_;
};

}  // namespace quipu::flow
