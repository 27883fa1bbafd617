#pragma once

#include <map>

#include "clients/cpp/flow/executor.hpp"
#include "messages/flow/requests.hpp"
#include "tests/simulation/story.hpp"

namespace quipu::simulation {

/// The product's C++ worker, on simulated time. Bodies act when they begin, and take a while.
class flow_worker {
public:
  flow_worker(trial& run, std::vector<flow::flow_definition> flows,
              const flow::worker_options& options, std::size_t serial);

  /// While it is paused, nothing that happens reaches it. One that stays so is dead.
  void pause(bool paused);

  duration body_time = 200us;
  std::size_t events_received = 0;

private:
  void later(std::function<void()> action);
  void work();

  world& world_;
  client& link_;
  flow::executor executor_;
  std::map<std::uint64_t, std::function<void()>> bodies_;
  std::vector<std::function<void()>> held_back_;
  std::uint64_t serial_ = 0;
  instant wakes_at_ = instant::max();
  bool paused_ = false;
};

/// Workers, and a caller who repeats a request until the cluster has answered it.
class flow_rig {
public:
  static constexpr duration lease = 500ms;

  explicit flow_rig(trial& run);

  flow_worker& hire(std::vector<flow::flow_definition> flows,
                    flow::worker_options options = {.lease = lease});

  template <class Reply, class Request>
  void insist(const Request& request, callback<Reply> done) {
    flow::ask(caller_.ask(), request, callback<Reply>{[=, this](result<Reply> reply) {
                if (!reply && is_passing(reply.error())) {
                  run_.around.events.in(50ms, [=, this] { insist(request, done); });
                } else {
                  done(std::move(reply));
                }
              }});
  }

  // These let time pass.

  template <class Reply>
  result<Reply> await(const std::function<void(session&, callback<Reply>)>& start) {
    const auto outcome = std::make_shared<std::optional<result<Reply>>>();
    start(caller_.ask(), [outcome](result<Reply> reply) { *outcome = std::move(reply); });
    run_.wait_until([&] { return outcome->has_value(); }, "an answer");
    return outcome->value();
  }

  template <class Reply, class Request>
  result<Reply> ask(const Request& request) {
    return await<Reply>([&](session& /*log*/, callback<Reply> done) { insist(request, done); });
  }

  flow::run_view start(const std::string& flow, const std::string& id,
                       const std::string& input = "null");
  flow::run_view act(flow::run_action action, const std::string& flow, const std::string& id);
  flow::run_view describe(const std::string& flow, const std::string& id);
  void signal(const std::string& flow, const std::string& id, const std::string& name,
              const std::string& value);
  flow::run_view until(flow::run_status wanted, const std::string& flow, const std::string& id);
  /// The result of a run that must end `done`.
  std::string result_of(const std::string& flow, const std::string& id);
  std::vector<std::string> list(const std::string& flow, std::optional<flow::run_status> status,
                                std::uint32_t page = 1000);
  std::string object(const std::string& store, const std::string& key);
  node& steward();

  std::deque<flow_worker> workers;

private:
  static bool is_passing(const error& why);

  trial& run_;
  client& caller_;
  std::uint64_t tokens_ = 0;
};

struct flow_story : story, flow_rig {
  flow_story() : story{}, flow_rig{static_cast<trial&>(*this)} {}

  using flow_rig::ask;
  using flow_rig::await;
};

}  // namespace quipu::simulation
