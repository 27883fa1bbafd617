#include "cluster/briefings.hpp"

#include <ranges>

#include "cluster/census.hpp"
#include "cluster/diagnosis.hpp"
#include "cluster/tree_config.hpp"
#include "messages/failure.hpp"
#include "messages/order.capnp.h"

namespace quipu {

using namespace std::chrono_literals;

namespace {

/// Writes are let through a pause this short, to wait at the engine for the next term.
constexpr duration pause_patience = 500ms;
constexpr duration duties_period = 100ms;
constexpr duration census_pause_per_term = 1ms;
constexpr duration longest_census_pause = 10s;
/// Each pulse's delay moves the clock's reading a little.
constexpr duration clock_tolerance = 2ms;

/// This node if it can serve; otherwise one that can, with different nodes choosing differently.
node_id choose_engine(const situation& state, color_id color, std::vector<node_id> among) {
  std::erase_if(among, [&](node_id node) { return state.engine_on(node, color) == nullptr; });
  if (among.empty() || contains(among, state.nodes.self())) {
    return among.empty() ? node_id{} : state.nodes.self();
  }
  return among[raw(state.nodes.self()) % among.size()];
}

node_id choose_reader(const situation& state, const color_state& color) {
  const node_id placed =
      color.live ? choose_engine(state, color.id, color.live->engines) : node_id{};
  return placed != node_id{} ? placed : choose_engine(state, color.id, state.agreed.engine_nodes());
}

node_id choose_writer(const situation& state, const color_state& color) {
  std::vector<node_id> writers = color.live ? color.live->engines : std::vector<node_id>{};
  std::erase_if(writers, [&](node_id node) { return !color.live->writes(node); });
  return choose_engine(state, color.id, std::move(writers));
}

/// It changes if the engine restarts, or the link to it breaks.
std::uint32_t generation_of(const situation& state, node_id engine, color_id color) {
  const auto& known = state.nodes.of(engine);
  return (known.links << 16U) + known.report.of(color).generation;
}

node_id choose_steward(const situation& state, const color_state& color) {
  const node_id first = color.live ? color.live->engines.front() : node_id{};
  return state.nodes.up(first) != nullptr ? first : node_id{};
}

/// It changes if the node's engine or one of its libraries restarts, or the link to it breaks.
std::uint32_t service_generation(const situation& state, node_id node, color_id color) {
  std::uint32_t generation = generation_of(state, node, color);
  for (const auto& [actor, count] : state.nodes.of(node).report.restarts) {
    generation += is_library(actor.first) ? count : 0;
  }
  return generation;
}

void write_route(wire::Routes::Route::Builder to, const situation& state, const color_state& color,
                 const std::optional<error>& obstacle) {
  const node_id reader = choose_reader(state, color);
  const node_id placed_writer = choose_writer(state, color);
  const node_id writer = placed_writer != node_id{} ? placed_writer : reader;
  const node_id steward = choose_steward(state, color);
  to.setName(as_text(color.config.name));
  to.setColor(raw(color.id));
  to.setReader(raw(reader));
  to.setWriter(raw(writer));
  to.setSteward(raw(steward));
  to.setClosing(color.closing);
  const auto lineage = lineage_of(state.agreed.tree, color.config.owner);
  auto names = to.initLineage(lineage.size());
  for (capnp::uint index = 0; index < names.size(); ++index) {
    names.set(index, as_text(lineage[index]));
  }
  to.setGeneration(std::uint64_t{service_generation(state, reader, color.id) +
                                 service_generation(state, steward, color.id)}
                       << 32U |
                   generation_of(state, writer, color.id));
  if (obstacle) {
    write(to.initObstacle(), *obstacle);
  }
}

message colors_in(const layout& agreed) {
  draft<wire::Colors> to{agreed.colors.size() * sizeof(color_id)};
  to->setLast(raw(agreed.last_color));
  fill(to->initIds(agreed.colors.size()), agreed.colors | std::views::transform(&color_state::id));
  return to.done();
}

void write_duties(wire::Duties::Color::Builder to, const situation& state, const color_state& color,
                  const std::vector<lane>& wanted) {
  to.setId(raw(color.id));
  if (auto floor = replay_floor(state, color, true)) {
    // A seal finds the end of a tree's term in its batches, so one goes only if a later one vouches
    // for it.
    if (floor->term == color.term && color.live && color.live->order() == color_order::TREE) {
      floor->progress = floor->proven;
    }
    write(to.initFloor(), *floor);
  }
  std::vector<node_id> indexes = state.agreed.engine_nodes();
  std::erase_if(indexes, [&](node_id node) { return state.engine_on(node, color.id) == nullptr; });
  std::ranges::stable_sort(indexes, {}, [&](node_id node) {
    return std::pair{!state.engine_on(node, color.id)->ready, node != state.nodes.self()};
  });
  fill(to.initIndexes(indexes.size()), indexes);
  if (!indexes.empty()) {
    const engine_status& best = *state.engine_on(indexes.front(), color.id);
    const std::uint64_t source =
        raw(indexes.front()) + generation_of(state, indexes.front(), color.id);
    to.setIndexedTerm(raw(before(best.saved.term)));
    to.setDeaths((source << 32U) + best.deaths);
  }

  write_each(to.initWanted(wanted.size()), wanted,
             [](auto stored, const lane& each) { write(stored, each); });
}

}  // namespace

void briefings::send(const situation& state, const std::vector<color_id>& engines, outbox& out) {
  set_clock(state, out);
  const auto uses_caches = [&](color_id color) {
    const engine_status* engine = state.engine_on(out.self.node, color);
    return engine != nullptr && engine->uses_caches;
  };
  const std::ptrdiff_t cache_users = std::ranges::count_if(engines, uses_caches);
  for (const color_id color : engines) {
    tell({out.self.node, role_kind::engine, color},
         view_of(state, *state.agreed.find(color), cache_users - (uses_caches(color) ? 1 : 0)),
         out);
  }
  tell(out.local(role_kind::tables), colors_in(state.agreed), out);
  const message ways = routes(state);
  tell(out.local(role_kind::gateway), ways, out);
  for (const library each : libraries) {
    tell(out.local(actor_of(each)), ways, out);
  }
  if (state.now >= next_duties_) {
    next_duties_ = state.now + duties_period;
    tell(out.local(role_kind::keeper), duties(state), out);
  }
}

void briefings::on_new_layout(const layout& agreed) {
  std::erase_if(sent_, [&](const auto& each) {
    const address& actor = each.first;
    return actor.kind == role_kind::sequencer
               ? !agreed.is_current(actor.color, actor.term)
               : actor.kind == role_kind::engine && agreed.find(actor.color) == nullptr;
  });
  forget_removed(patient_until_, agreed);
  forget_removed(repairs_, agreed);
}

message briefings::duties(const situation& state) {
  // The census grows with the terms that hold data, so it is taken less often as they add up.
  if (state.now >= next_census_) {
    next_census_ = state.now;
    for (const color_state& color : state.agreed.colors) {
      repairs_[color.id] = lanes_to_repair(state, color);
      next_census_ += census_pause_per_term * raw(color.term);
    }
    next_census_ = std::min(next_census_, state.now + longest_census_pause);
  }
  draft<wire::Duties> to{1024 + state.agreed.colors.size() * 192};
  fill(to->initSources(state.nodes.peers().size()), state.nodes.peers());
  to->setLastColor(raw(state.agreed.last_color));
  write_each(to->initColors(state.agreed.colors.size()), state.agreed.colors,
             [&](auto stored, const color_state& color) {
               write_duties(stored, state, color, repairs_[color.id]);
             });
  return to.done();
}

bool briefings::has_clock_moved(const situation& state) const {
  const auto offset = state.nodes.clock_offset(state.agreed);
  return offset && (!clock_offset_ || std::chrono::abs(*offset - *clock_offset_) > clock_tolerance);
}

void briefings::set_clock(const situation& state, outbox& out) {
  if (has_clock_moved(state)) {
    clock_offset_ = state.nodes.clock_offset(state.agreed);
  }

  for (const color_state& color : state.agreed.colors) {
    if (clock_offset_ && color.live && color.live->sequencers.front() == out.self.node) {
      draft<wire::Clock> clock;
      clock->setOffset(clock_offset_->count());
      tell(color.live->sequencer_at(color.id, 0), clock.done(), out);
    }
  }
}

void briefings::tell(const address& actor, const message& news, outbox& out) {
  const auto [last, is_first] = sent_.try_emplace(actor, news);
  if (is_first || last->second.bytes().view() != news.bytes().view()) {
    last->second = news;
    out.send(actor, news);
  }
}

message briefings::view_of(const situation& state, const color_state& color,
                           std::uint32_t cache_users) const {
  draft<wire::View> to{1024};
  to->setCacheUsers(cache_users);
  to->setTerm(raw(color.term));
  if (color.live) {
    write(to->initLive(), *color.live);
  }
  to->setSealed(state.nodes.own().of(color.id).sealed == color.term);
  auto ends = to->initEnds(color.closed.size());
  for (capnp::uint index = 0; index < ends.size(); ++index) {
    ends.set(index, color.closed[index].last_cut);
  }
  write_each(to->initPeers(state.nodes.peers().size()), state.nodes.peers(),
             [&](auto stored, node_id node) {
               const engine_status* engine = state.engine_on(node, color.id);
               stored.setNode(raw(node));
               stored.setSaved(engine != nullptr ? raw(engine->saved.position()) : 0);
             });
  to->setClockOffset(clock_offset_.value_or(duration::zero()).count());
  return to.done();
}

std::optional<error> briefings::obstacle(const situation& state, const color_state& color) {
  auto waiting = waiting_for(state, color);
  if (!waiting && choose_writer(state, color) == node_id{}) {
    waiting = "an engine that this node can reach";
  }
  if (waiting) {
    return error{error_code::unavailable,
                 "the color " + color.config.name + " is waiting for " + *waiting};
  }
  if (is_out_of_space(state, color)) {
    return error{error_code::no_space, "the disks are full: trim or delete books, or add space"};
  }
  return std::nullopt;
}

std::optional<error> briefings::lasting_obstacle(const situation& state, const color_state& color) {
  auto problem = obstacle(state, color);
  if (!problem) {
    patient_until_[color.id] = instant::max();
    return problem;
  }
  instant& patience = patient_until_[color.id];
  patience = std::min(patience, state.now + pause_patience);
  const bool is_pause = problem->code == error_code::unavailable && state.now < patience &&
                        choose_reader(state, color) != node_id{};
  return is_pause ? std::nullopt : problem;
}

message briefings::routes(const situation& state) {
  draft<wire::Routes> to{1024 + state.agreed.colors.size() * 128};
  to->setCluster(raw(state.agreed.cluster));
  to->setHighestColor(raw(state.agreed.last_color));
  fill(to->initPeers(state.nodes.peers().size()), state.nodes.peers());
  to->setClockOffset(clock_offset_.value_or(duration::zero()).count());
  if (state.agreed.version == 0) {
    write(to->initObstacle(),
          {error_code::unavailable,
           "the node is waiting for " + waiting_to_found(config_, state.nodes)});
  }
  write_each(to->initColors(state.agreed.colors.size()), state.agreed.colors,
             [&](auto stored, const color_state& color) {
               write_route(stored, state, color, lasting_obstacle(state, color));
             });
  return to.done();
}

}  // namespace quipu
