#pragma once

#include <map>

#include "clients/cpp/flow/execution.hpp"

namespace quipu::flow {

struct flow_definition {
  /// Without a color.
  std::string name;
  workflow function;
  std::string version;
  /// Takes only runs that are on its version already.
  bool draining = false;
};

struct worker_options {
  std::string color = "main";
  /// The most attempts held at once.
  std::uint32_t concurrency = 1024;
  /// The most suspended executions that are kept, to spare them a replay.
  std::size_t kept = 1024;
  /// The most bodies that run at once. With 0 they run on the functions' thread, and must be quick.
  std::size_t step_threads = 16;
  /// How soon another worker takes over if this one dies.
  duration lease = usual_lease;
  /// Is told, on the worker's thread, when exchanges with the cluster begin to fail.
  std::function<void(const error&)> on_failure;
};

/// A worker with no thread, socket or clock: its executions, and its link to the flow actor.
class executor {
public:
  executor(std::string name, std::vector<flow_definition> flows, const worker_options& options,
           worker_link::transport send, body_runner run_body);
  executor(executor&&) = delete;

  /// Call it after every reply and every body, and at the time that it returns.
  instant work(instant now) { return link_.work(now); }
  /// Takes no more runs, and gives back those that it has.
  void wind_down();
  bool is_idle() const { return link_.held() == 0; }

private:
  struct held_execution {
    std::shared_ptr<execution> running;
    /// Its place in `kept_`, or 0.
    std::uint64_t kept_as = 0;
  };

  void take(delivery& told, const ticket& position);
  bool begin(const delivery& task);
  void keep(const std::string& key, held_execution& suspended);
  void forget(const std::string& key);

  std::vector<flow_definition> flows_;
  std::size_t most_kept_;
  body_runner run_body_;
  worker_link link_;
  /// By the run's key.
  std::map<std::string, held_execution> executions_;
  std::map<std::uint64_t, std::string> kept_;
  std::uint64_t serial_ = 0;
  bool is_winding_down_ = false;
};

}  // namespace quipu::flow
