#include "tests/simulation/checks/recovery.hpp"

#include <boost/json/serialize.hpp>

#include "tests/simulation/checks/checker.hpp"
#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {

namespace json = boost::json;

namespace {

constexpr duration quiet_span = 500ms;
/// Clocks are read from pulses, and a slow link makes those late.
constexpr duration most_time_lag = 2 * most_clock_skew + 500ms;

void demand_append(trial& run, client& through) {
  const entry mark{std::vector{new_record{"recovery", {}, payload(run.new_record_id(), 0)}}};
  const log_time began = run.around.true_time();
  const operation& done = run.await(run.submit(through, mark));
  demand_of(done, done.failure() == nullptr, promise::progress, "an append failed after recovery");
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
              "a read failed after recovery");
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

std::vector<node*> members_in(const json::value& status, world& around) {
  std::vector<node*> members;
  for (const auto& each : status.at("nodes").as_array()) {
    members.push_back(around.find(id_of_node(each.at("name").as_string())));
  }
  return members;
}

void demand_service(trial& run, const std::vector<node*>& members,
                    const std::vector<std::string>& books) {
  for (const color_config& color : members.front()->file->cluster.colors) {
    for (node* member : members) {
      client& through = run.new_client(*member, {.color = color.name});
      demand_append(run, through);
      demand_contents(run, through, books);
    }
  }
}

bool holds_requests(const node* member) {
  return std::ranges::any_of(member->actors(), [](const auto& hosted) {
    const json::object state =
        hosted.first.kind == role_kind::engine ? hosted.second->inspect() : json::object{};
    return state.contains("open_reads") &&
           (state.at("open_reads") != 0 || state.at("append_bytes") != 0);
  });
}

// A request whose client has given up on it may still wait out a patience of its own.
void demand_no_leftovers(trial& run, const std::vector<node*>& members) {
  for (int looks = 0; std::ranges::any_of(members, holds_requests); ++looks) {
    demand(looks < 8, promise::bounded, "an engine still holds requests that no client waits for");
    run.around.events.run_for(quiet_span);
  }
}

std::string trouble_in(const result<json::value>& status) {
  return status ? serialize(status->at("pending")) + serialize(status->at("nodes"))
                : status.error().message;
}

}  // namespace

json::value demand_whole(trial& run) {
  const instant start = run.around.events.now();
  while (true) {
    const auto status = run.command(run.around.nodes.front(), "status");
    if (status && is_whole(*status)) {
      return *status;
    }
    const duration waited = run.around.events.now() - start;
    if (waited > trial::patience) {
      throw violation{promise::progress,
                      "the cluster does not become whole: " + trouble_in(status)};
    }
    run.around.events.run_for(50ms + waited / 4);
  }
}

void demand_recovery(trial& run, const std::vector<std::string>& books) {
  run.around.trace("all is healed");
  run.wait_until([&] { return std::ranges::none_of(run.around.nodes, &node::terminating); },
                 "a node to exit");
  run.wait_until([&] { return !run.clients_busy(); }, "the clients to finish");
  demand_service(run, members_in(demand_whole(run), run.around), books);
  demand_quiet(run);
  const json::value status = demand_whole(run);
  const std::vector<node*> members = members_in(status, run.around);
  demand_no_leftovers(run, members);
  for (const json::value& color : status.at("colors").as_array()) {
    run.check(std::string{color.at("name").as_string()}, members,
              color.at("copies").to_number<std::size_t>());
  }
}

void demand_tolerance(trial& run, const std::vector<std::string>& books) {
  const json::value status = demand_whole(run);
  const auto is_fragile = [](const json::value& color) {
    return color.at("failures_tolerated") == 0;
  };
  if (std::ranges::any_of(status.at("colors").as_array(), is_fragile)) {
    return;
  }
  std::vector<node*> others = members_in(status, run.around);
  const auto decayed =
      std::ranges::find_if(others, [](const node* each) { return each->storage.decayed; });
  node& lost = decayed != others.end() ? **decayed : *run.around.chance.pick(others);
  // Wiped, and with a file that names it alone, it would rightly found a cluster of its own.
  lost.file = std::ranges::max(others, {}, &node::index)->file;
  std::erase(others, &lost);
  lost.end(ending::power_cut);
  lost.wipe();
  demand_service(run, others, books);
  lost.start();
  demand_recovery(run, books);
}

}  // namespace quipu::simulation
