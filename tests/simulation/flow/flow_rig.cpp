#include "tests/simulation/flow/flow_rig.hpp"

#include <doctest/doctest.h>

#include "messages/store/operations.hpp"

namespace quipu::simulation {
namespace {

const client::habits roaming{.timeout = 3s, .patience = 1s, .roams = true};

}  // namespace

flow_worker::flow_worker(trial& run, std::vector<flow::flow_definition> flows,
                         const flow::worker_options& options, std::size_t serial)
    : world_{run.around},
      link_{run.new_client(*run.around.installed().at(serial % run.around.installed().size()),
                           roaming)},
      executor_{
          fmt::format("worker-{}", serial), std::move(flows), options,
          [this](const flow::exchange& asked, const callback<flow::exchange_reply>& done) {
            flow::ask(link_.ask(), asked, [this, done](const result<flow::exchange_reply>& reply) {
              for (const flow::delivery& each : reply.value_or(flow::exchange_reply{}).deliveries) {
                events_received += each.events.size();
              }
              later([done, reply] { done(reply); });
            });
          },
          [this](const std::function<void()>& body, std::function<void()> then) {
            body();
            bodies_[++serial_] = std::move(then);
            world_.events.in(world_.chance.between(body_time / 2, body_time),
                             [this, number = serial_] {
                               later([this, number] { bodies_.extract(number).mapped()(); });
                             });
          }} {
  later([] {});
}

void flow_worker::pause(bool paused) {
  paused_ = paused;
  for (auto& each : std::exchange(held_back_, {})) {
    later(std::move(each));
  }
}

void flow_worker::later(std::function<void()> action) {
  world_.events.in(0us, [this, action = std::move(action)] {
    if (paused_) {
      held_back_.push_back(action);
    } else {
      action();
      work();
    }
  });
}

void flow_worker::work() {
  if (const instant next = executor_.work(world_.events.now()); next < wakes_at_) {
    wakes_at_ = next;
    world_.events.at(next, [this] { later([this] { wakes_at_ = instant::max(); }); });
  }
}

flow_rig::flow_rig(trial& run) : run_{run}, caller_{run.new_client(run.around.nodes[0], roaming)} {}

bool flow_rig::is_passing(const error& why) {
  return why.code >= error_code::overloaded && why.code != error_code::refused;
}

flow_worker& flow_rig::hire(std::vector<flow::flow_definition> flows,
                            flow::worker_options options) {
  return workers.emplace_back(run_, std::move(flows), options, workers.size());
}

flow::run_view flow_rig::start(const std::string& flow, const std::string& id,
                               const std::string& input) {
  return ask<flow::run_view>(
             flow::run_request{
                 .action = flow::run_action::start, .flow = flow, .id = id, .value = input})
      .value();
}

flow::run_view flow_rig::act(flow::run_action action, const std::string& flow,
                             const std::string& id) {
  return ask<flow::run_view>(flow::run_request{action, flow, id}).value();
}

flow::run_view flow_rig::describe(const std::string& flow, const std::string& id) {
  return act(flow::run_action::describe, flow, id);
}

void flow_rig::signal(const std::string& flow, const std::string& id, const std::string& name,
                      const std::string& value) {
  REQUIRE(ask<flow::run_view>(flow::run_request{flow::run_action::signal, flow, id, name, value, "",
                                                std::to_string(++tokens_)}));
}

flow::run_view flow_rig::until(flow::run_status wanted, const std::string& flow,
                               const std::string& id) {
  const instant end = run_.around.events.now() + 4 * trial::patience;
  flow::run_view seen = describe(flow, id);
  for (; seen.status != wanted && !is_final(seen.status) && run_.around.events.now() < end;
       seen = describe(flow, id)) {
    run_.around.events.run_for(20ms);
  }
  REQUIRE_MESSAGE(seen.status == wanted,
                  fmt::format("{} of {} is {} after {} steps: {}", id, flow, name_of(seen.status),
                              seen.steps.size(), seen.error.message));
  return seen;
}

std::string flow_rig::result_of(const std::string& flow, const std::string& id) {
  return until(flow::run_status::done, flow, id).result;
}

std::vector<std::string> flow_rig::list(const std::string& flow,
                                        std::optional<flow::run_status> status,
                                        std::uint32_t page) {
  std::vector<std::string> ids;
  flow::run_query asked{flow, status, page};
  do {
    const flow::run_list found = ask<flow::run_list>(asked).value();
    std::ranges::transform(found.runs, std::back_inserter(ids), &flow::listed_run::id);
    asked.after = found.next;
  } while (!asked.after.empty());
  return ids;
}

std::string flow_rig::object(const std::string& store, const std::string& key) {
  return await<stores::object_page>([&](session& log, auto done) {
           stores::get(log, {store, {key}}, done);
         })
      .value()
      .objects.at(0)
      .value;
}

node& flow_rig::steward() {
  const auto status = run_.command(*run_.around.installed().at(0), "status").value();
  const std::string name{status.at("colors").at(0).at("steward").as_string()};
  return *std::ranges::find(run_.around.nodes, name, &node::name);
}

}  // namespace quipu::simulation
