#include "cluster/census.hpp"

#include <set>

#include <xxhash.h>

#include "storage/row_key.hpp"

namespace quipu {
namespace {

constexpr std::size_t plenty = std::numeric_limits<std::size_t>::max();
/// Beyond this many, closed terms are forgotten without waiting for anyone who is slow or away.
constexpr std::size_t most_closed_terms = 24;

struct holder {
  const member* node;
  const report* said;
  const held_lanes* held;
  mutable std::size_t next_lane = 0;

  /// Whether the lane is whole, or nothing if it is not listed. Lanes must be asked for in order,
  /// which makes a census one pass however many terms hold data.
  std::optional<bool> listing(const lane& where) const {
    const auto& lanes = held->lanes;
    while (next_lane < lanes.size() && lanes[next_lane].first < where) {
      ++next_lane;
    }
    const bool is_listed = next_lane < lanes.size() && lanes[next_lane].first == where;
    return is_listed ? std::optional{lanes[next_lane].second} : std::nullopt;
  }
};

holder holder_of(const situation& state, const member& node, color_id color) {
  static const held_lanes nothing;
  const auto& known = state.nodes.of(node.id);
  const auto held = known.holdings.find(color);
  return {&node, &known.report, held == known.holdings.end() ? &nothing : &held->second};
}

std::vector<holder> holders_up(const situation& state, color_id color, const node_filter& counts) {
  std::vector<holder> found;
  for (const member& node : state.agreed.members) {
    if (const report* said = state.nodes.up(node.id);
        said != nullptr && said->can_write() && counts(node)) {
      found.push_back(holder_of(state, node, color));
    }
  }
  return found;
}

/// In order, those that the node which has looked furthest lists, and none has found to be empty.
std::vector<lane> live_lanes(const situation& state, color_id color) {
  const auto holders = holders_up(state, color, any_node);
  std::vector<lane> lanes;
  if (holders.empty()) {
    return lanes;
  }
  const auto furthest =
      std::ranges::max(holders, {}, [](const holder& each) { return each.held->through; });
  for (const auto& listed : furthest.held->lanes) {
    const auto finds_it_empty = [&](const holder& each) {
      return each.held->through >= listed.first.term && !each.listing(listed.first);
    };
    if (std::ranges::none_of(holders, finds_it_empty)) {
      lanes.push_back(listed.first);
    }
  }
  return lanes;
}

/// Until a node has looked, it is taken to hold the lanes that it was a replica of.
bool holds(const holder& candidate, const color_state& color, const lane& where) {
  if (candidate.held->through >= where.term) {
    return candidate.listing(where).value_or(false);
  }
  const closed_term* closed = color.closed_as(where.term);
  return closed != nullptr && candidate.held->damaged == 0 &&
         contains(closed->shards.at(raw(where.shard)), candidate.said->disk);
}

std::size_t count_of(const std::vector<holder>& holders, auto&& predicate) {
  return std::ranges::count_if(holders, predicate);
}

std::size_t live_copies(const std::vector<holder>& holders, const placement& live,
                        const std::vector<node_id>& group) {
  return count_of(holders, [&](const holder& each) {
    return contains(group, each.node->id) && live.find(each.node->id)->disk == each.said->disk &&
           each.held->damaged == 0;
  });
}

/// Cuts matter until every index that is counted has been saved beyond them.
std::size_t cut_copies(const situation& state, const color_state& color,
                       const node_filter& counts) {
  const auto holders = holders_up(state, color.id, counts);
  const bool has_metalog = color.live && color.live->order() == color_order::METALOG;
  std::size_t fewest =
      has_metalog ? live_copies(holders, *color.live, color.live->sequencers) : plenty;
  const auto floor = replay_floor(state, color, false);
  for (term_id term = std::max(color.first_closed(), floor.value_or(mark{}).term);
       term < color.term; term = after(term)) {
    const closed_term& closed = *color.closed_as(term);
    for (const auto& group :
         closed.sequencers.empty() ? closed.shards : std::vector(1, closed.sequencers)) {
      const auto has_them = [&](const holder& each) { return contains(group, each.said->disk); };
      fewest = std::min(fewest, closed.last_cut == 0 ? plenty : count_of(holders, has_them));
    }
  }
  return fewest;
}

/// Whether this node is among those that should make up the lane's missing copies. Every node ranks
/// the candidates alike: those in a zone that has no copy first, and then by lot.
bool falls_to_self(const situation& state, const color_state& color, const lane& where,
                   const std::vector<holder>& stores) {
  std::multiset<std::string_view> zones;
  std::vector<const member*> candidates;
  std::size_t drained = 0;
  for (const holder& each : stores) {
    const bool is_draining = each.node->draining != boot_id{};
    if (is_draining && holds(each, color, where)) {
      ++drained;
    } else if (holds(each, color, where)) {
      zones.insert(each.node->config.zone);
    } else if (!is_draining && state.nodes.up(each.node->id) != nullptr &&
               each.said->health == disk_health::GOOD) {
      candidates.push_back(each.node);
    }
  }
  // A drained node is expected back, so its copies are replaced only as far as stopping it needs.
  while ((zones.size() + drained < color.config.copies || zones.size() < color.config.min_copies) &&
         !candidates.empty()) {
    const auto next = std::ranges::min_element(candidates, {}, [&](const member* node) {
      const std::string lot = row_key(where.term, where.shard, node->id);
      return std::pair{zones.count(node->config.zone), XXH3_64bits(lot.data(), lot.size())};
    });
    if ((*next)->id == state.nodes.self()) {
      return true;
    }
    zones.insert((*next)->config.zone);
    candidates.erase(next);
  }
  return false;
}

/// The node has been away, or its disk in trouble, only briefly so far.
bool is_missed(const situation& state, const member& node) {
  const auto& known = state.nodes.of(node.id);
  const instant since = known.up ? known.last_trouble : state.nodes.down_since(node.id);
  return !node.lost && (!known.up || !known.report.can_write()) &&
         state.now - since < state.tuned.absence_grace;
}

}  // namespace

std::size_t data_copies(const situation& state, const color_state& color,
                        const node_filter& counts) {
  const auto holders = holders_up(state, color.id, counts);
  const auto everyone = holders_up(state, color.id, any_node);
  std::vector<lane> lanes = live_lanes(state, color.id);
  term_id surveyed{};
  for (const holder& each : everyone) {
    surveyed = std::max(surveyed, each.held->through);
  }
  if (after(surveyed) < color.first_closed()) {
    return 0;  // Nothing is known yet of the terms in between.
  }
  for (term_id term = after(surveyed); term < color.term; term = after(term)) {
    const closed_term& closed = *color.closed_as(term);
    for (std::size_t shard = 0; closed.last_cut != 0 && shard < closed.shards.size(); ++shard) {
      lanes.push_back({color.id, term, static_cast<shard_id>(shard)});
    }
  }
  std::size_t fewest = std::min<std::size_t>(holders.size(), color.config.copies);
  for (const lane& where : lanes) {
    fewest = std::min(
        fewest, count_of(holders, [&](const holder& each) { return holds(each, color, where); }));
  }
  for (std::size_t shard = 0; color.live && shard < color.live->shards.size(); ++shard) {
    fewest =
        std::min(fewest, live_copies(holders, *color.live, color.live->shards[shard].replicas));
  }
  return fewest;
}

std::size_t index_copies(const situation& state, const color_state& color,
                         const node_filter& counts) {
  return count_of(holders_up(state, color.id, counts), [&](const holder& each) {
    const engine_status* engine = state.engine_on(each.node->id, color.id);
    return engine != nullptr && engine->ready;
  });
}

std::size_t fewest_copies(const situation& state, const color_state& color,
                          const node_filter& counts) {
  return std::min({data_copies(state, color, counts), cut_copies(state, color, counts),
                   index_copies(state, color, counts)});
}

std::size_t full_copies(const layout& agreed, const color_state& color) {
  const auto has_engine = [](const member& node) { return node.config.roles.engine; };
  const auto engines =
      static_cast<std::uint32_t>(std::ranges::count_if(agreed.members, has_engine));
  return std::min({color.config.copies, color.config.sequencers, engines});
}

std::vector<lane> lanes_to_repair(const situation& state, const color_state& color) {
  std::vector<holder> stores;
  for (const member& node : state.agreed.members) {
    const report* said = state.nodes.up(node.id);
    if (node.config.roles.storage &&
        ((said != nullptr && said->can_write()) || is_missed(state, node))) {
      stores.push_back(holder_of(state, node, color.id));
    }
  }
  std::vector<lane> wanted;
  for (const lane& where : live_lanes(state, color.id)) {
    const auto is_undecided = [&](const holder& each) {
      return state.nodes.up(each.node->id) != nullptr && each.said->can_write() &&
             each.held->through < where.term;
    };
    if (std::ranges::none_of(stores, is_undecided) && falls_to_self(state, color, where, stores)) {
      wanted.push_back(where);
    }
  }
  return wanted;
}

std::optional<mark> replay_floor(const situation& state, const color_state& color, bool patient) {
  std::optional<mark> floor;
  std::size_t saved = 0;
  for (const node_id node : state.agreed.engine_nodes()) {
    const auto& known = state.nodes.of(node);
    const auto& last_said = known.report.of(color.id).engine;
    // An engine that is copying an index is waited for however long that takes, or it would arrive
    // behind the floor again. One whose disk will not take its index is not.
    const bool can_save =
        known.up && known.report.can_write() && !known.report.of(color.id).failing;
    const bool is_open = can_save && last_said;
    const bool is_awaited = can_save || is_missed(state, *state.agreed.find(node));
    if (is_open || (patient && is_awaited)) {
      const mark at = last_said ? last_said->saved : mark{};
      floor = floor && floor->position() <= at.position() ? floor : at;
      saved += is_open ? 1 : 0;
    }
  }
  return saved >= color.config.min_copies ? floor : std::nullopt;
}

void forget_old_terms(const situation& state, color_state& color) {
  const bool patient = color.closed.size() <= most_closed_terms;
  term_id needed = replay_floor(state, color, patient).value_or(mark{}).term;
  for (const holder& each : holders_up(state, color.id, [&](const member&) { return patient; })) {
    needed = std::min(needed, after(each.held->through));
  }
  if (needed > color.first_closed()) {
    const std::uint32_t count = raw(std::min(needed, color.term)) - raw(color.first_closed());
    color.closed.erase(color.closed.begin(), color.closed.begin() + count);
  }
}

}  // namespace quipu
