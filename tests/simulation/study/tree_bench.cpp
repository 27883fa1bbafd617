// How many requests for numbers one tree node merges and answers in a second, with no data and no
// network. Each request and each answer is a message of its own, from one of 64 children.

#include <fmt/format.h>

#include "actors/tree/tree_node.hpp"
#include "actors/tree/tree_owner.hpp"
#include "messages/steady_clock.hpp"

int main() {
  using namespace quipu;
  constexpr std::uint32_t children = 64;
  const address root{node_id{1}, role_kind::sequencer};
  tree_owner owner{"root", root, {}};
  tree_node leaf{"leaf", root};
  outbox above{.self = root};
  outbox below{.self = {node_id{1}, role_kind::tree}};
  const auto pass = [](outbox& from, role& to, outbox& out) {
    to.receive(std::get<envelope>(from.effects.at(0)), out);
    from.effects.clear();
    to.idle(out);
  };

  const instant start = steady_now();
  std::uint64_t answered = 0;
  while (steady_now() - start < std::chrono::seconds{2}) {
    for (std::uint32_t child = 0; child < children; ++child) {
      leaf.receive({{node_id{child}, role_kind::engine}, below.self, ask_for_cuts(1)}, below);
    }
    leaf.idle(below);
    pass(below, owner, above);
    pass(above, leaf, below);
    answered += below.effects.size();
    const auto last = std::get<envelope>(below.effects.back()).body.as<wire::Cuts>();
    ensure(last.getFirst() == answered, "each request is given the next number");
    below.effects.clear();
  }
  const std::chrono::duration<double> took = steady_now() - start;
  fmt::print("{{\"study\":\"one tree node, 64 children\",\"requests_per_s\":{:.0f}}}\n",
             static_cast<double>(answered) / took.count());
}
