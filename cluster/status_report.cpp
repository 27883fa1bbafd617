#include "cluster/status_report.hpp"

#include <boost/json/array.hpp>

#include "cluster/census.hpp"
#include "cluster/diagnosis.hpp"
#include "messages/spelling.hpp"

namespace quipu {

namespace json = boost::json;

namespace {

constexpr std::size_t timings_kept = 64;

template <class Range, class Describe>
json::array array_of(const Range& range, Describe&& describe) {
  json::array described;
  for (const auto& each : range) {
    described.emplace_back(describe(each));
  }
  return described;
}

json::value text_or_null(const std::string& text) {
  return text.empty() ? json::value{} : json::value(text);
}

std::string_view standing_of(const situation& state, const member& node) {
  if (node.leaving) {
    return "leaving";
  }
  if (node.disk == disk_id{}) {
    return "joining";
  }
  return state.is_departing(node) ? "draining" : "member";
}

json::object describe_node(const situation& state, const member& node) {
  const report* said = state.nodes.up(node.id);
  const auto& voters = state.agreed.voters;
  return {
      {"name", node.config.name},
      {"up", said != nullptr},
      {"http", node.config.http},
      {"zone", node.config.zone},
      {"roles", array_of(names_of(node.config.roles), [](std::string_view name) { return name; })},
      {"voter", std::ranges::find(voters, node.id, &voter::node) != voters.end()},
      {"disk", said != nullptr ? name_of(said->health) : (node.lost ? "lost" : "unknown")},
      {"state", standing_of(state, node)}};
}

json::object describe_color(const situation& state, const color_state& color) {
  const placement placed = color.live.value_or(placement{});
  const auto name = [&](node_id node) { return state.agreed.name_of(node); };
  const auto shard = [&](const placement::shard& each) {
    return json::object{{"engine", name(each.engine)}, {"replicas", array_of(each.replicas, name)}};
  };
  const auto branch = [&](const placement::branch& each) {
    return json::object{{"name", each.name}, {"node", name(each.node)}};
  };
  return {{"name", color.config.name},
          {"order", name_of(color.live ? placed.order() : color.config.order)},
          {"owner", color.config.owner},
          {"closing", color.closing},
          {"term", raw(color.term)},
          {"sequencer", text_or_null(color.live ? name(placed.sequencers.front()) : "")},
          {"copies", fewest_copies(state, color, any_node)},
          {"wanted_copies", full_copies(state.agreed, color)},
          {"min_copies", color.config.min_copies},
          {"failures_tolerated", failures_tolerated(state, color)},
          {"waiting_for", text_or_null(waiting_for(state, color).value_or(""))},
          {"sequencers", array_of(placed.sequencers, name)},
          {"engines", array_of(placed.engines, name)},
          {"steward", text_or_null(color.live ? name(placed.engines.front()) : "")},
          {"shards", array_of(placed.shards, shard)},
          {"tree", array_of(placed.tree, branch)}};
}

}  // namespace

void stopwatch::record(const reconfiguration& event, duration pause, bool led) {
  timings_.push_back({event.color, event.term, pause, led});
  if (timings_.size() > timings_kept) {
    timings_.erase(timings_.begin());
  }
}

json::object stopwatch::describe(const reconfiguration& event) const {
  const auto seen = std::ranges::find_if(timings_, [&](const timing& each) {
    return each.color == event.color && each.term == event.term;
  });
  const duration before_agreeing = event.seal + event.copy;
  const duration pause =
      std::max(seen != timings_.end() ? seen->pause : duration{}, before_agreeing);
  const bool led = seen != timings_.end() && seen->led;
  return {{"color", event.color},
          {"term", raw(event.term)},
          {"sequencer", text_or_null(event.sequencer)},
          {"cause", event.cause},
          {"time", format_time(event.time)},
          {"seal_us", event.seal.count()},
          {"copy_us", event.copy.count()},
          {"agree_us", led ? json::value((pause - before_agreeing).count()) : json::value{}},
          {"duration_us", pause.count()}};
}

json::object describe_cluster(const situation& state, const cluster_config& config,
                              const std::string& own_name, const stopwatch& timings) {
  std::vector<member> members = state.agreed.members;
  std::vector<std::string> pending = pending_work(state);
  if (state.agreed.version == 0) {
    pending = {"waiting for " + waiting_to_found(config, state.nodes)};
    for (const node_config& node : config.nodes) {
      members.push_back({node.id(), node});
    }
  }
  const auto tree_node = [&](const tree_node_config& each) {
    return json::object{
        {"name", each.name},
        {"parent", text_or_null(each.parent)},
        {"nodes", array_of(each.nodes, [&](node_id node) { return state.agreed.name_of(node); })}};
  };
  return {
      {"name", config.name},
      {"node", own_name},
      {"layout", state.agreed.version},
      {"settled", pending.empty()},
      {"pending", array_of(pending, [](const std::string& each) { return each; })},
      {"nodes", array_of(members, [&](const member& each) { return describe_node(state, each); })},
      {"tree", array_of(state.agreed.tree, tree_node)},
      {"colors", array_of(state.agreed.colors,
                          [&](const auto& each) { return describe_color(state, each); })},
      {"reconfigurations",
       array_of(state.agreed.history, [&](const auto& each) { return timings.describe(each); })}};
}

}  // namespace quipu
