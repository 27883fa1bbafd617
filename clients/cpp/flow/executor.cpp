#include "clients/cpp/flow/executor.hpp"

#include <algorithm>

namespace quipu::flow {
namespace {

exchange poll_for(std::string name, const std::vector<flow_definition>& flows,
                  const worker_options& options) {
  exchange poll{.worker = std::move(name),
                .take = options.concurrency,
                .wait = std::chrono::seconds{30},
                .lease = options.lease};
  for (const flow_definition& each : flows) {
    poll.flows.push_back({each.name, each.version, each.draining});
  }
  return poll;
}

}  // namespace

executor::executor(std::string name, std::vector<flow_definition> flows,
                   const worker_options& options, worker_link::transport send, body_runner run_body)
    : flows_{std::move(flows)},
      most_kept_{options.kept},
      run_body_{std::move(run_body)},
      link_{poll_for(std::move(name), flows_, options),
            std::move(send),
            {.on_delivery = std::bind_front(&executor::take, this),
             .on_failure = options.on_failure}} {}

void executor::wind_down() {
  is_winding_down_ = true;
  link_.stop_taking();
  for (const auto& [key, each] : executions_) {
    each.running->wind_down();
  }
}

void executor::take(delivery& told, const ticket& position) {
  if (told.task && !begin(told)) {
    forget(told.to.key);
    return link_.queue(told.to, {.type = command_type::release});
  }
  const auto found = executions_.find(told.to.key);
  if (found == executions_.end()) {
    return;
  }
  if (!told.over) {
    found->second.running->apply(told, position);
  } else if (found->second.running->is_suspended()) {
    keep(told.to.key, found->second);
  } else {
    forget(told.to.key);
  }
}

bool executor::begin(const delivery& task) {
  const auto definition = std::ranges::find_if(flows_, [&](const flow_definition& each) {
    return each.name == task.to.flow && each.version == task.version;
  });
  if (is_winding_down_ || definition == flows_.end()) {
    return false;
  }
  if (task.from == 0) {
    forget(task.to.key);
    const auto fresh = std::make_shared<execution>(definition->function, link_, run_body_);
    executions_[task.to.key].running = fresh;
    fresh->begin_attempt(task.to);
    return true;
  }
  const auto found = executions_.find(task.to.key);
  if (found == executions_.end()) {
    return false;
  }
  execution& kept = *found->second.running;
  if (!kept.is_suspended() || kept.attempt().number + 1 != task.to.number ||
      kept.seen() < task.from) {
    return false;
  }
  kept_.erase(std::exchange(found->second.kept_as, 0));
  kept.begin_attempt(task.to);
  return true;
}

void executor::keep(const std::string& key, held_execution& suspended) {
  suspended.kept_as = ++serial_;
  kept_.emplace(serial_, key);
  if (kept_.size() > most_kept_) {
    forget(std::string{kept_.begin()->second});
  }
}

void executor::forget(const std::string& key) {
  if (const auto dropped = executions_.extract(key)) {
    kept_.erase(dropped.mapped().kept_as);
    dropped.mapped().running->drop();
  }
}

}  // namespace quipu::flow
