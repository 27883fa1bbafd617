#include "clients/cli/demo.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "clients/cli/checked_workload.hpp"
#include "clients/cli/console.hpp"
#include "clients/cli/flow/trip.hpp"
#include "clients/cli/local_cluster.hpp"
#include "clients/cli/requests.hpp"
#include "clients/cli/waiting.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

constexpr const char* book = "orders";
constexpr const char* followed_tag = "order:17";

result<> expect(bool held, std::string_view claim) {
  return held ? result<>{} : fail(error_code::damaged, fmt::format("it is not so that {}", claim));
}

class tour {
public:
  explicit tour(local_cluster& cluster) : cluster_{cluster} {}

  result<> give() {
    return cluster_.await_ready()
        .and_then([&] { return through(0, &tour::append_orders); })
        .and_then([&] { return through(1, &tour::read_by_tag); })
        .and_then([&] { return through(2, &tour::race_for_guard); })
        .and_then([&] { return through(0, &tour::find_sequencer); })
        .and_then([&] { return through((victim_ + 1) % 3, &tour::survive_kill); })
        .and_then([&] { return through(0, &tour::take_trip); });
  }

private:
  result<> through(std::size_t node, result<> (tour::*step)(client&)) {
    entry_name_ = cluster_.nodes()[node].name;
    return client::connect(cluster_.nodes()[node].url).and_then([&](client connected) {
      return (this->*step)(connected);
    });
  }

  result<> append_orders(client& node) {
    announce(
        fmt::format("\n1. Append to the book '{}' through {}. Each record is answered once it "
                    "is synced on every replica.",
                    book, entry_name_));
    for (const auto& [tag, data] : {std::pair{followed_tag, "placed"},
                                    {"order:18", "placed"},
                                    {followed_tag, "paid"},
                                    {"order:18", "cancelled"}}) {
      const auto appended = node.append(book, data, {tag});
      if (!appended) {
        return fail(appended.error());
      }
      announce(fmt::format("   {}  {}  {}", raw(appended->seq), tag, data));
      if (tag == std::string_view{followed_tag}) {
        followed_.push_back(appended->seq);
      }
    }
    return {};
  }

  result<> read_by_tag(client& node) {
    announce(fmt::format("\n2. Read the tag {} through {}.", followed_tag, entry_name_));
    return node.read({book, followed_tag}).and_then([&](const page& found) {
      for (const record& each : found.records) {
        announce(fmt::format("   {}  {}", raw(each.seq), each.data));
      }
      return expect(std::ranges::equal(found.records, followed_, {}, &record::seq),
                    "the tag has just the records that were appended with it");
    });
  }

  result<> race_for_guard(client& node) {
    announce(
        fmt::format("\n3. Through {}, two writers append on the guard that {} still ends at {}.",
                    entry_name_, followed_tag, raw(followed_.back())));
    const auto guarded = [&](const char* data) {
      return node.append({std::vector<new_record>{{book, {followed_tag}, data}},
                          {{book, followed_tag, followed_.back()}}});
    };
    return guarded("shipped").and_then([&](const receipt& won) {
      announce(fmt::format("   'shipped' is accepted at {}", raw(won.seq)));
      const auto lost = guarded("refunded");
      return expect(!lost && lost.error().last == won.seq, "only one guarded append wins").map([&] {
        announce("   'refunded' is refused: " + lost.error().message);
      });
    });
  }

  result<> find_sequencer(client& node) {
    return status_of_color(node, main_color).and_then([&](const boost::json::object& color) {
      const auto& nodes = cluster_.nodes();
      const std::string name = cell_of(color.at("sequencer"));
      victim_ = std::ranges::find(nodes, name, &local_cluster::node::name) - nodes.begin();
      return expect(victim_ < nodes.size(), "a node orders the log");
    });
  }

  result<> survive_kill(client& survivor) {
    local_cluster::node& victim = cluster_.nodes()[victim_];
    announce(
        fmt::format("\n4. With appends streaming through {}, kill -9 {}, which runs the sequencer.",
                    entry_name_, victim.name));
    checked_workload workload{survivor, "load"};
    return workload.await_progress()
        .and_then([&] {
          workload.take_pause();
          victim.process->kill();
          return workload.await_progress();
        })
        .and_then([&] { return status_of_color(survivor, main_color); })
        .and_then([&](const boost::json::object& color) {
          announce(
              fmt::format("   {} took over in term {}. Appends paused for {}, and none failed.",
                          cell_of(color.at("sequencer")), cell_of(color.at("term")),
                          milliseconds_of(workload.take_pause())));
          return restart_and_verify(victim, workload);
        });
  }

  result<> restart_and_verify(local_cluster::node& victim, checked_workload& workload) {
    announce(fmt::format("\n5. Start {} again, and read everything back through it.", victim.name));
    return cluster_.start(victim)
        .and_then([&] { return cluster_.await_ready(); })
        .and_then([&] { return client::connect(victim.url); })
        .and_then([&](client returned) { return workload.verify(returned); })
        .map([&] {
          announce(
              fmt::format("   All {} acknowledged records are there: once each, in order, at "
                          "their seqnums.",
                          workload.account().appends()));
        });
  }

  result<> take_trip(client& node) {
    announce("\n6. A workflow books a hotel and a flight, and its process dies in between.");
    return flow::show_trip(node, cluster_.urls());
  }

  local_cluster& cluster_;
  std::string entry_name_;
  std::vector<seqnum> followed_;
  std::size_t victim_ = 0;
};

}  // namespace

result<> run_demo() {
  catch_interruptions();
  const auto folder = scratch_folder::create(3);
  if (!folder) {
    return fail(folder.error());
  }
  const auto unshown = [](const std::string& /*node*/, std::string_view /*line*/) {};
  return local_cluster::launch(this_program(), (*folder)->shape().config_path(), unshown)
      .and_then([&](local_cluster cluster) {
        announce("Starting three nodes, each its own process, in " +
                 (*folder)->shape().dir.string());
        for (const auto& node : cluster.nodes()) {
          announce(fmt::format("   {}  {}", node.name, node.url));
        }
        return tour{cluster}.give();
      })
      .map([] { announce("\nEverything held. For a cluster that stays up, run: quipu dev"); });
}

}  // namespace quipu
