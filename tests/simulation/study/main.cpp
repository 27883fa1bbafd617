// Compares the two orders where two cores cannot: with distance between nodes, and on 64 of them.
// Time is simulated, so the figures count syncs and messages, and say nothing of the CPU.

#include <boost/json/serialize.hpp>

#include "messages/order.capnp.h"
#include "tests/simulation/checks/recovery.hpp"

namespace quipu::simulation {
namespace {

/// Keeps each of its clients appending, one record at a time.
class steady_load {
public:
  steady_load(const shape& cluster, const pace& usual)
      : run{1,
            {.segment_bytes = 1_MiB, .reserve_bytes = 256_KiB},
            usual,
            verbosity::silent,
            cluster.nodes.size()} {
    run.install(cluster);
    demand_whole(run);
    run.around.observers.emplace_back([this](const envelope& mail) { count(mail); });
  }

  /// The clients are spread over the first `nodes`.
  void measure(std::size_t clients, std::size_t nodes, duration span) {
    for (; started_ < clients; ++started_) {
      append(run.new_client(run.around.nodes[started_ % nodes]));
    }
    run.around.events.run_for(span / 2);
    latencies.clear();
    between_nodes = for_order = at_sequencer = 0;
    run.around.events.run_for(span);
    std::ranges::sort(latencies);
  }

  double per_append(std::size_t count) const {
    return std::round(100.0 * static_cast<double>(count) / static_cast<double>(latencies.size())) /
           100;
  }

  trial run;
  std::vector<duration> latencies;
  std::size_t between_nodes = 0;
  /// Of those, the ones that are neither batches nor their heads.
  std::size_t for_order = 0;
  std::size_t at_sequencer = 0;

private:
  void append(client& writer) {
    const instant began = run.around.events.now();
    entry one{std::vector{new_record{"a", {}, "record"}}};
    writer.ask().append(std::move(one), began, [this, &writer, began](const result<receipt>& done) {
      done.value();
      latencies.push_back(run.around.events.now() - began);
      append(writer);
    });
  }

  void count(const envelope& mail) {
    if (mail.to.kind < role_kind::engine || is_client(mail.to.kind) ||
        mail.from.kind < role_kind::engine) {
      return;
    }
    const bool is_remote = mail.from.node != mail.to.node;
    between_nodes += is_remote ? 1 : 0;
    for_order += is_remote && !mail.body.is<wire::Batch>() ? 1 : 0;
    const placement& placed = run.wire.latest_placement(mail.to.color);
    at_sequencer += mail.to == placed.sequencer_at(mail.to.color, 0) ? 1 : 0;
  }

  std::size_t started_ = 0;
};

void print(const boost::json::object& row) {
  fmt::print("{}\n", boost::json::serialize(row));
  std::fflush(stdout);
}

void with_distance(color_order order, std::uint32_t shards) {
  steady_load load{{.shards = shards, .order = order},
                   {.step = 2us, .link = 20us, .sync = 200us, .distance = 1ms}};
  load.measure(3, 3, 1s);
  print({{"study", "1 ms between three nodes, a writer at each"},
         {"order", name_of(order)},
         {"shards", shards},
         {"p50_us", load.latencies[load.latencies.size() / 2].count()}});
}

void on_many_nodes(color_order order) {
  constexpr std::uint32_t nodes = 64;
  constexpr duration span = 20ms;
  steady_load load{{.nodes = std::vector<node_roles>(nodes), .engines = nodes, .order = order},
                   {.step = 2us, .link = 20us, .sync = 200us, .distance = 500us}};
  for (const std::size_t clients : {64, 256, 1024}) {
    load.measure(clients, nodes, span);
    print({{"study", "64 nodes, 1 ms round trip"},
           {"order", name_of(order)},
           {"writers", clients},
           {"appends_per_ms", load.latencies.size() / (span / 1ms)},
           {"root_messages_per_ms", load.at_sequencer / (span / 1ms)},
           {"messages_per_append", load.per_append(load.between_nodes)},
           {"of_them_for_ordering", load.per_append(load.for_order)}});
  }
}

}  // namespace
}  // namespace quipu::simulation

int main() {
  using namespace quipu;
  for (const color_order order : {color_order::TREE, color_order::METALOG}) {
    for (const std::uint32_t shards : {1, 3, 8}) {
      simulation::with_distance(order, shards);
    }
  }
  for (const color_order order : {color_order::TREE, color_order::METALOG}) {
    simulation::on_many_nodes(order);
  }
}
