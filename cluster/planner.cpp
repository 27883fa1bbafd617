#include "cluster/planner.hpp"

#include <set>

#include "cluster/tree_config.hpp"
#include "cluster/tree_plan.hpp"

namespace quipu {
namespace {

using pool = std::vector<const member*>;

/// Whom a placement may draw on. Each step admits nodes that the one before preferred to spare.
enum class reach : std::uint8_t { steady, flapping, unwanted };

std::uint32_t quorum_of(std::size_t sequencers, const color_config& config) {
  return std::max<std::uint32_t>(sequencers / 2 + 1, config.min_copies);
}

bool is_unwanted(const situation& state, const member& node) {
  return state.is_departing(node) || state.nodes.of(node.id).report.health == disk_health::LOW;
}

pool candidates(const situation& state, reach how_far) {
  pool found;
  for (const member& node : state.agreed.members) {
    const report* said = state.nodes.up(node.id);
    if (said != nullptr && said->can_write() && !said->stopping &&
        (how_far >= reach::flapping || state.nodes.of(node.id).held_until <= state.now) &&
        (how_far >= reach::unwanted || !is_unwanted(state, node))) {
      found.push_back(&node);
    }
  }
  return found;
}

/// Grows a set of nodes that all reach each other, from one of them.
pool clique_around(const member* seed, const pool& all, const roster& nodes) {
  pool clique{seed};
  for (const member* node : all) {
    const auto connects = [&](const member* other) { return nodes.connects(node->id, other->id); };
    if (node != seed && std::ranges::all_of(clique, connects)) {
      clique.push_back(node);
    }
  }
  std::ranges::sort(clique);
  return clique;
}

void add_load(const placement& placed, std::ptrdiff_t each,
              std::map<node_id, std::ptrdiff_t>& load) {
  const auto count = [&](const std::vector<node_id>& group) {
    for (const node_id node : group) {
      load[node] += each;
    }
  };
  count(placed.sequencers);
  count(placed.engines);
  for (const auto& shard : placed.shards) {
    count(shard.replicas);
  }
}

/// How many roles each node has in the other colors.
std::map<node_id, std::ptrdiff_t> load_beside(const situation& state, const color_state& dealt) {
  if (!state.load) {
    state.load.emplace();
    for (const color_state& color : state.agreed.colors) {
      if (color.live) {
        add_load(*color.live, 1, *state.load);
      }
    }
  }
  auto load = *state.load;
  if (dealt.live) {
    add_load(*dealt.live, -1, load);
  }
  return load;
}

/// Deals roles out to the least busy nodes, keeping each group in as many zones as it can, and
/// then within the region of the color's owner.
class dealer {
public:
  dealer(const situation& state, const color_state& dealt)
      : load_{load_beside(state, dealt)}, turn_{raw(dealt.id) - 1} {
    if (dealt.config.owner != tree_root) {
      region_ = region_of(state.agreed.tree, dealt.config.owner);
    }
  }

  std::vector<node_id> deal(pool from, std::size_t wanted, node_id first = {}) {
    std::vector<node_id> group;
    std::multiset<std::string_view> zones;
    // Colors that are placed together do not see each other's load, so each starts elsewhere.
    std::ranges::rotate(from, from.begin() + turn_ % std::ssize(from));
    while (group.size() < wanted && !from.empty()) {
      const auto next = std::ranges::min_element(from, {}, [&](const member* node) {
        return std::tuple{node->id != first, zones.count(node->config.zone),
                          !contains(region_, node->id), load_[node->id]};
      });
      group.push_back((*next)->id);
      zones.insert((*next)->config.zone);
      ++load_[(*next)->id];
      from.erase(next);
    }
    return group;
  }

private:
  std::vector<node_id> region_;
  std::map<node_id, std::ptrdiff_t> load_;
  std::uint32_t turn_;
};

template <class Predicate>
pool those(pool from, Predicate&& qualifies) {
  std::erase_if(from, [&](const member* node) { return !qualifies(*node); });
  return from;
}

// An engine has to catch up before it is placed, unless none has.
pool usable_engines(const situation& state, const color_state& color, const pool& from) {
  const pool open = those(from, [&](const member& node) {
    const engine_status* status = state.engine_on(node.id, color.id);
    return node.config.roles.engine && status != nullptr;
  });
  const pool ready = those(open, [&](const member& node) {
    const engine_status& status = *state.engine_on(node.id, color.id);
    const bool is_serving = color.live && contains(color.live->engines, node.id) &&
                            color.live->find(node.id)->boot == state.nodes.of(node.id).report.boot;
    return status.ready || (is_serving && status.waiting_for.empty());
  });
  return ready.empty() ? open : ready;
}

void list_members(placement& placed, const pool& from, const roster& nodes) {
  for (const member* node : from) {
    const auto stores = [&](const placement::shard& shard) {
      return contains(shard.replicas, node->id);
    };
    if (contains(placed.sequencers, node->id) || contains(placed.engines, node->id) ||
        std::ranges::any_of(placed.shards, stores) ||
        std::ranges::count(placed.tree, node->id, &placement::branch::node) > 0) {
      const report& said = nodes.of(node->id).report;
      placed.members.push_back({node->id, said.boot, said.disk});
    }
  }
}

/// Where a tree node, or with no name the first sequencer, should be; 0 if it may be anywhere.
node_id post_of(const color_state& color, const posting& wanted, const std::string& tree_node) {
  if (wanted.node != node_id{} && wanted.tree_node == tree_node) {
    return wanted.node;
  }
  return color.live ? host_of(*color.live, tree_node) : node_id{};
}

std::optional<placement> place_on(const situation& state, const color_state& color,
                                  const pool& from, const posting& wanted) {
  const color_config& config = color.config;
  const pool sequencers =
      those(from, [](const member& node) { return node.config.roles.sequencer; });
  const pool stores = those(from, [](const member& node) { return node.config.roles.storage; });
  const pool engines = usable_engines(state, color, from);
  if (sequencers.size() < config.min_copies || stores.size() < config.min_copies ||
      engines.empty()) {
    return std::nullopt;
  }
  // The first engine is the steward, which stays where it is if it can.
  const node_id steward = color.live ? color.live->engines.front() : node_id{};
  dealer roles{state, color};
  placement placed{
      .sequencers = roles.deal(sequencers, config.sequencers, post_of(color, wanted, {})),
      .engines = roles.deal(engines, config.engines, steward),
      .followers = state.agreed.engine_nodes()};
  placed.quorum = quorum_of(placed.sequencers.size(), config);
  for (std::size_t shard = 0; shard < config.shards; ++shard) {
    const node_id engine = placed.engines[shard % placed.engines.size()];
    // A replica beside the engine saves a copy over the network, but only for one shard of each.
    const node_id beside = shard < placed.engines.size() ? engine : node_id{};
    placed.shards.push_back({engine, roles.deal(stores, config.copies, beside)});
  }
  grow_tree(state.agreed, config, placed, [&](const std::string& name, node_id engine) {
    const node_id post = post_of(color, wanted, name);
    return std::ranges::count(from, post, &member::id) > 0 ? post : engine;
  });
  list_members(placed, from, state.nodes);
  return placed;
}

std::size_t zones_of(const layout& agreed, const std::vector<node_id>& group) {
  std::set<std::string_view> zones;
  for (const node_id node : group) {
    zones.insert(agreed.find(node)->config.zone);
  }
  return zones.size();
}

/// More is better, and earlier counts for more.
auto merit_of(const situation& state, const placement& placed) {
  std::ptrdiff_t unwanted = 0;
  for (const auto& each : placed.members) {
    unwanted += is_unwanted(state, *state.agreed.find(each.node)) ? 1 : 0;
  }
  std::size_t zones = zones_of(state.agreed, placed.sequencers);
  for (const auto& shard : placed.shards) {
    zones += zones_of(state.agreed, shard.replicas);
  }
  return std::tuple{-unwanted,
                    placed.shards.front().replicas.size(),
                    placed.sequencers.size(),
                    placed.engines.size(),
                    zones,
                    placed.members.size()};
}

/// Whether the placement does nothing that the configuration rules out.
bool conforms(const layout& agreed, const placement& placed, const color_config& config) {
  const auto all_have = [&](const std::vector<node_id>& group, bool node_roles::*role) {
    return std::ranges::all_of(group,
                               [&](node_id node) { return agreed.find(node)->config.roles.*role; });
  };
  const auto stores_well = [&](const placement::shard& shard) {
    return shard.replicas.size() >= config.min_copies && shard.replicas.size() <= config.copies &&
           all_have(shard.replicas, &node_roles::storage);
  };
  return placed.shards.size() == config.shards && std::ranges::all_of(placed.shards, stores_well) &&
         placed.sequencers.size() <= config.sequencers &&
         all_have(placed.sequencers, &node_roles::sequencer) &&
         placed.engines.size() <= config.engines && all_have(placed.engines, &node_roles::engine) &&
         placed.quorum == quorum_of(placed.sequencers.size(), config) &&
         placed.followers == agreed.engine_nodes() && has_wanted_tree(agreed, config, placed);
}

std::string improvement(const situation& state, const placement& live, const placement& plan) {
  std::vector<node_id> newcomers;
  for (const auto& each : plan.members) {
    if (live.find(each.node) == nullptr ||
        contains(plan.engines, each.node) > contains(live.engines, each.node)) {
      newcomers.push_back(each.node);
    }
  }
  for (const auto& each : live.members) {
    const member& node = *state.agreed.find(each.node);
    if (plan.find(each.node) == nullptr && is_unwanted(state, node)) {
      return node.config.name + (state.is_departing(node) ? " is draining" : " is low on space");
    }
  }
  return newcomers.empty() ? "the configuration changed"
                           : state.agreed.names_of(newcomers) + " joined";
}

}  // namespace

std::optional<placement> plan_term(const situation& state, const color_state& color,
                                   const posting& wanted) {
  std::optional<placement> best;
  for (const reach how_far : {reach::steady, reach::flapping, reach::unwanted}) {
    const pool all = candidates(state, how_far);
    std::set<pool> tried;
    for (const member* seed : all) {
      const auto [clique, is_new] = tried.insert(clique_around(seed, all, state.nodes));
      auto placed = is_new ? place_on(state, color, *clique, wanted) : std::nullopt;
      if (placed && (!best || merit_of(state, *placed) > merit_of(state, *best))) {
        best = std::move(placed);
      }
      if (clique->size() == all.size()) {
        break;
      }
    }
    if (best) {
      break;
    }
  }
  return best;
}

std::optional<std::string> reason_to_replace(const situation& state, const color_state& color,
                                             const std::optional<placement>& plan) {
  const placement& live = *color.live;
  for (const auto& each : live.members) {
    const report* said = state.nodes.up(each.node);
    if (said == nullptr) {
      return std::nullopt;  // Only its own members can tell whether the term is in trouble.
    }
  }
  for (const auto& each : live.members) {
    const engine_status* engine = state.engine_on(each.node, color.id);
    const std::string name = state.agreed.name_of(each.node);
    if (state.nodes.up(each.node)->stopping) {
      return name + " is stopping";
    }
    if (engine != nullptr && engine->saved.term == live.term &&
        engine->saved.counter > state.tuned.term_counter) {
      return "the term ran out of seqnums";
    }
    if (engine != nullptr && !engine->waiting_for.empty() && contains(live.engines, each.node) &&
        plan && !contains(plan->engines, each.node)) {
      return "the engine on " + name + " is stuck";
    }
  }
  if (plan && !conforms(state.agreed, live, color.config)) {
    return "the configuration changed";
  }
  if (plan && merit_of(state, *plan) > merit_of(state, live)) {
    return improvement(state, live, *plan);
  }
  return std::nullopt;
}

bool is_at_full_strength(const placement& placed, const color_config& config) {
  return placed.sequencers.size() == config.sequencers && placed.engines.size() == config.engines &&
         placed.shards.size() == config.shards &&
         placed.shards.front().replicas.size() == config.copies;
}

}  // namespace quipu
