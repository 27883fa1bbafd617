#include "cluster/dialling.hpp"

namespace quipu {

constexpr duration time_at_each_address = std::chrono::seconds{1};

std::vector<effect::peer> peers_to_dial(const node_config& self,
                                        const std::vector<node_config>& known,
                                        const std::vector<effect::peer>& dialled,
                                        const roster& nodes, instant now) {
  std::map<node_id, std::vector<std::string>> addresses;
  for (const node_config& node : known) {
    if (node.name < self.name && !contains(addresses[node.id()], node.peer)) {
      addresses[node.id()].push_back(node.peer);
    }
  }
  std::vector<effect::peer> peers;
  for (const auto& [node, choices] : addresses) {
    const auto present = std::ranges::find(dialled, node, &effect::peer::node);
    const std::size_t turn = now.time_since_epoch() / time_at_each_address % choices.size();
    peers.push_back(present != dialled.end() && nodes.of(node).linked
                        ? *present
                        : effect::peer{node, choices[turn]});
  }
  return peers;
}

}  // namespace quipu
