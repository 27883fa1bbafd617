#include <csignal>

#include "clients/cli/checked_workload.hpp"
#include "tests/unit/client/live/live_cluster.hpp"

namespace quipu {
namespace {

TEST_CASE_FIXTURE(live_cluster,
                  "when the connected node fails, each append applies once, in order") {
  int fault = SIGKILL;
  SUBCASE("killed") {}
  SUBCASE("silent") {
    fault = SIGSTOP;
  }
  client roaming = must(client::connect(nodes.urls()));
  client follower = must(client::connect(nodes.urls()));
  auto following = follower.subscribe("book");
  checked_workload workload{roaming, "book"};
  must(workload.await_progress());
  kill(nodes.nodes()[0].process->pid(), fault);
  must(workload.await_progress());
  must(workload.verify(roaming));

  for (std::uint64_t number = 0; number < workload.account().appends();) {
    for (const record& each : must(following.next()).records) {
      REQUIRE(each.data == ledger::data_of(number++));
    }
  }
}

TEST_CASE_FIXTURE(live_cluster, "a client waits at its only node until the quorum is back") {
  client patient = through(0);
  checked_workload workload{patient, "book"};
  must(workload.await_progress());
  nodes.nodes()[1].process->kill();
  nodes.nodes()[2].process->kill();
  must(ask(patient, "status"));
  must(nodes.start(nodes.nodes()[1]));
  must(nodes.start(nodes.nodes()[2]));
  must(workload.await_progress());
  must(workload.verify(patient));
}

}  // namespace
}  // namespace quipu
