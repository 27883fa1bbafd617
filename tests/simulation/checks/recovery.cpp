#include "tests/simulation/checks/recovery.hpp"

#include <boost/json/serialize.hpp>

#include "tests/simulation/checks/checker.hpp"
#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {
namespace {

constexpr duration quiet_span = 500ms;
/// An engine that is not placed may still be opening, or a clock still settling.
constexpr duration most_time_lag = 2 * most_clock_skew + 500ms;

void demand_append(trial& run, client& through) {
  const entry mark{std::vector{new_record{"recovery", {}, payload(run.new_record_id(), 0)}}};
  const log_time began = run.around.true_time();
  const operation& done = run.await(run.submit(through, mark));
  demand_of(done, done.failure() == nullptr, promise::progress,
            "an append failed with no fault left");
  demand_of(done, std::get<receipt>(done.reply).time >= began - most_time_lag, promise::clock_free,
            "log time has fallen behind");
}

void demand_contents(trial& run, client& through, const std::vector<std::string>& books) {
  std::vector<const operation*> reads{&run.submit(through, book_query{})};
  for (const std::string& book : books) {
    reads.push_back(&run.submit(through, query{.book = book, .limit = limits::page_records}));
  }
  for (const operation* done : reads) {
    demand_of(*done, run.await(*done).failure() == nullptr, promise::progress,
              "a read failed with no fault left");
  }
}

void demand_quiet(trial& run) {
  const auto activity = [&] {
    std::uint64_t count = run.wire.terms_begun();
    for (const node& each : run.around.nodes) {
      count += each.storage.changes();
    }
    return count;
  };
  const instant limit = run.around.events.now() + trial::patience;
  for (std::uint64_t before = 0, idle = 0; idle < 10; run.around.events.run_for(quiet_span / 10)) {
    demand(run.around.events.now() < limit, promise::progress, "the cluster does not come to rest");
    idle = std::exchange(before, activity()) == activity() ? idle + 1 : 0;
  }
}

}  // namespace

std::vector<node*> demand_whole(trial& run) {
  const instant start = run.around.events.now();
  auto status = run.command(run.around.nodes.front(), "status");
  while (!status || !is_whole(*status)) {
    const duration waited = run.around.events.now() - start;
    if (waited > trial::patience) {
      throw violation{promise::progress, "the cluster does not become whole: " +
                                             (status ? serialize(status->at("pending")) +
                                                           serialize(status->at("nodes"))
                                                     : status.error().message)};
    }
    run.around.events.run_for(50ms + waited / 4);
    status = run.command(run.around.nodes.front(), "status");
  }
  std::vector<node*> members;
  for (const auto& each : status->at("nodes").as_array()) {
    members.push_back(run.around.find(id_of_node(each.at("name").as_string())));
  }
  return members;
}

void demand_recovery(trial& run, const std::vector<std::string>& books) {
  run.around.trace("all is healed");
  run.wait_until([&] { return std::ranges::none_of(run.around.nodes, &node::terminating); },
                 "a node to exit");
  const std::vector<node*> members = demand_whole(run);
  run.wait_until([&] { return !run.clients_busy(); }, "the clients to finish");
  for (const color_config& color : members.front()->file->cluster.colors) {
    for (node* member : members) {
      client& through = run.new_client(*member, {.color = color.name});
      demand_append(run, through);
      demand_contents(run, through, books);
    }
  }
  demand_quiet(run);
  run.check();
}

}  // namespace quipu::simulation
