#include "cluster/layout.hpp"

#include <fmt/format.h>

namespace quipu {
namespace {

template <class Range, class Value, class Projection>
auto* find_in(const Range& range, const Value& value, Projection projection) {
  const auto found = std::ranges::find(range, value, projection);
  return found == range.end() ? nullptr : &*found;
}

node_roles roles_from(wire::Roles::Reader stored) {
  return {stored.getSequencer(), stored.getStorage(), stored.getEngine()};
}

void write_roles(wire::Roles::Builder to, const node_roles& from) {
  to.setSequencer(from.sequencer);
  to.setStorage(from.storage);
  to.setEngine(from.engine);
}

member member_from(wire::Layout::Member::Reader stored) {
  return {.id = id_of_node(view_of(stored.getName())),
          .config = {stored.getName(), stored.getHttp(), stored.getPeer(),
                     std::string{view_of(stored.getZone())}, roles_from(stored.getRoles())},
          .retiring = roles_from(stored.getRetiring()),
          .leaving = stored.getLeaving(),
          .disk = disk_id{stored.getDisk()},
          .lost = stored.getLost(),
          .draining = boot_id{stored.getDraining()}};
}

void write_member(wire::Layout::Member::Builder to, const member& from) {
  to.setName(as_text(from.config.name));
  to.setHttp(as_text(from.config.http));
  to.setPeer(as_text(from.config.peer));
  to.setZone(as_text(from.config.zone));
  write_roles(to.initRoles(), from.config.roles);
  write_roles(to.initRetiring(), from.retiring);
  to.setLeaving(from.leaving);
  to.setDisk(raw(from.disk));
  to.setLost(from.lost);
  to.setDraining(raw(from.draining));
}

closed_term closed_from(wire::Layout::ClosedTerm::Reader stored) {
  closed_term closed{stored.getLastCut(), vector_of<disk_id>(stored.getSequencers())};
  for (const auto replicas : stored.getShards()) {
    closed.shards.push_back(vector_of<disk_id>(replicas));
  }
  return closed;
}

void write_closed(wire::Layout::ClosedTerm::Builder to, const closed_term& from) {
  to.setLastCut(from.last_cut);
  fill(to.initSequencers(from.sequencers.size()), from.sequencers);
  auto shards = to.initShards(from.shards.size());
  for (capnp::uint index = 0; index < shards.size(); ++index) {
    fill(shards.init(index, from.shards[index].size()), from.shards[index]);
  }
}

color_state color_from(wire::Layout::Color::Reader stored) {
  return {
      .id = color_id{stored.getId()},
      .config = {stored.getName(), stored.getCopies(), stored.getMinCopies(), stored.getShards(),
                 stored.getSequencers(), stored.getEngines(), stored.getOrder(), stored.getOwner()},
      .term = term_id{stored.getTerm()},
      .live = stored.hasLive() ? std::optional{placement_from(stored.getLive())} : std::nullopt,
      .closed = read_each(stored.getClosed(), closed_from),
      .time = log_time_at(stored.getTime()),
      .declared = stored.getDeclared(),
      .closing = stored.getClosing()};
}

void write_color(wire::Layout::Color::Builder to, const color_state& from) {
  to.setId(raw(from.id));
  to.setName(as_text(from.config.name));
  to.setCopies(from.config.copies);
  to.setMinCopies(from.config.min_copies);
  to.setShards(from.config.shards);
  to.setSequencers(from.config.sequencers);
  to.setEngines(from.config.engines);
  to.setOrder(from.config.order);
  to.setOwner(as_text(from.config.owner));
  to.setDeclared(from.declared);
  to.setClosing(from.closing);
  to.setTerm(raw(from.term));
  if (from.live) {
    write(to.initLive(), *from.live);
  }
  write_each(to.initClosed(from.closed.size()), from.closed, write_closed);
  to.setTime(raw(from.time));
}

tree_node_config tree_node_from(wire::Layout::TreeNode::Reader stored) {
  return {stored.getName(), stored.getParent(), vector_of<node_id>(stored.getNodes())};
}

void write_tree_node(wire::Layout::TreeNode::Builder to, const tree_node_config& from) {
  to.setName(as_text(from.name));
  to.setParent(as_text(from.parent));
  fill(to.initNodes(from.nodes.size()), from.nodes);
}

reconfiguration event_from(wire::Layout::Reconfiguration::Reader stored) {
  return {stored.getColor(),
          term_id{stored.getTerm()},
          stored.getSequencer(),
          stored.getCause(),
          log_time_at(stored.getTime()),
          duration{stored.getSealMicros()},
          duration{stored.getCopyMicros()}};
}

void write_event(wire::Layout::Reconfiguration::Builder to, const reconfiguration& from) {
  to.setColor(as_text(from.color));
  to.setTerm(raw(from.term));
  to.setSequencer(as_text(from.sequencer));
  to.setCause(as_text(from.cause));
  to.setTime(raw(from.time));
  to.setSealMicros(from.seal.count());
  to.setCopyMicros(from.copy.count());
}

}  // namespace

std::vector<std::string_view> names_of(const node_roles& roles) {
  std::vector<std::string_view> names;
  for (const auto& [has, name] : {std::pair{roles.sequencer, "sequencer"},
                                  {roles.storage, "storage"},
                                  {roles.engine, "engine"}}) {
    if (has) {
      names.emplace_back(name);
    }
  }
  return names;
}

const member* layout::find(node_id node) const {
  return find_in(members, node, &member::id);
}

// Colors are in the order of their ids.
const color_state* layout::find(color_id color) const {
  const auto found = std::ranges::lower_bound(colors, color, {}, &color_state::id);
  return found != colors.end() && found->id == color ? &*found : nullptr;
}

const color_state* layout::color_named(std::string_view name) const {
  return find_in(colors, name,
                 [](const color_state& each) -> std::string_view { return each.config.name; });
}

std::string layout::name_of(node_id node) const {
  const member* known = find(node);
  return known != nullptr ? known->config.name : fmt::format("node-{:08x}", raw(node));
}

std::string layout::names_of(const std::vector<node_id>& nodes) const {
  std::string names;
  for (const node_id node : nodes) {
    names += (names.empty() ? "" : ", ") + name_of(node);
  }
  return names;
}

std::vector<node_id> layout::engine_nodes() const {
  std::vector<node_id> nodes;
  for (const member& each : members) {
    if (each.runs_engines()) {
      nodes.push_back(each.id);
    }
  }
  return nodes;
}

color_state& layout::add_color(color_config config) {
  last_color = after(last_color);
  return colors.emplace_back(color_state{last_color, std::move(config)});
}

layout layout_from(wire::Layout::Reader stored) {
  const auto voter_from = [](auto each) {
    return voter{node_id{each.getNode()}, disk_id{each.getDisk()}};
  };
  return {.version = stored.getVersion(),
          .cluster = cluster_id{stored.getCluster()},
          .members = read_each(stored.getMembers(), member_from),
          .voters = read_each(stored.getVoters(), voter_from),
          .voters_since = stored.getVotersSince(),
          .colors = read_each(stored.getColors(), color_from),
          .history = read_each(stored.getHistory(), event_from),
          .tree = read_each(stored.getTree(), tree_node_from),
          .last_color = color_id{stored.getLastColor()}};
}

message message_of(const layout& agreed) {
  draft<wire::Layout> to{8_KiB + agreed.colors.size() * 1_KiB};
  to->setVersion(agreed.version);
  to->setCluster(raw(agreed.cluster));
  write_each(to->initMembers(agreed.members.size()), agreed.members, write_member);
  write_each(to->initVoters(agreed.voters.size()), agreed.voters,
             [](auto stored, const voter& each) {
               stored.setNode(raw(each.node));
               stored.setDisk(raw(each.disk));
             });
  to->setVotersSince(agreed.voters_since);
  write_each(to->initColors(agreed.colors.size()), agreed.colors, write_color);
  write_each(to->initHistory(agreed.history.size()), agreed.history, write_event);
  write_each(to->initTree(agreed.tree.size()), agreed.tree, write_tree_node);
  to->setLastColor(raw(agreed.last_color));
  return to.done();
}

}  // namespace quipu
