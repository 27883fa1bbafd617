#include "actors/placement.hpp"

namespace quipu {

placement placement_from(wire::Placement::Reader stored) {
  placement read{.term = term_id{stored.getTerm()},
                 .sequencers = vector_of<node_id>(stored.getSequencers()),
                 .quorum = stored.getQuorum(),
                 .engines = vector_of<node_id>(stored.getEngines()),
                 .followers = vector_of<node_id>(stored.getFollowers())};
  for (const auto each : stored.getShards()) {
    read.shards.push_back(
        {node_id{each.getEngine()}, vector_of<node_id>(each.getReplicas()), each.getLeaf()});
  }
  for (const auto each : stored.getTree()) {
    read.tree.push_back({each.getName(), node_id{each.getNode()}, each.getParent()});
  }
  for (const auto each : stored.getMembers()) {
    read.members.push_back(
        {node_id{each.getNode()}, boot_id{each.getBoot()}, disk_id{each.getDisk()}});
  }
  return read;
}

void write(wire::Placement::Builder to, const placement& from) {
  to.setTerm(raw(from.term));
  to.setQuorum(from.quorum);
  fill(to.initSequencers(from.sequencers.size()), from.sequencers);
  fill(to.initEngines(from.engines.size()), from.engines);
  fill(to.initFollowers(from.followers.size()), from.followers);
  write_each(to.initShards(from.shards.size()), from.shards, [](auto stored, const auto& each) {
    stored.setEngine(raw(each.engine));
    fill(stored.initReplicas(each.replicas.size()), each.replicas);
    stored.setLeaf(each.leaf);
  });
  write_each(to.initTree(from.tree.size()), from.tree, [](auto stored, const auto& each) {
    stored.setName(as_text(each.name));
    stored.setNode(raw(each.node));
    stored.setParent(each.parent);
  });
  write_each(to.initMembers(from.members.size()), from.members, [](auto stored, const auto& each) {
    stored.setNode(raw(each.node));
    stored.setBoot(raw(each.boot));
    stored.setDisk(raw(each.disk));
  });
}

}  // namespace quipu
