#include "cluster/diagnosis.hpp"

#include <fmt/format.h>

#include "cluster/census.hpp"
#include "cluster/end_proof.hpp"
#include "cluster/membership.hpp"
#include "cluster/planner.hpp"
#include "cluster/term_ending.hpp"

namespace quipu {
namespace {

std::ptrdiff_t count_able(const situation& state, bool node_roles::*role) {
  return std::ranges::count_if(state.agreed.members, [&](const member& node) {
    const report* said = state.nodes.up(node.id);
    return node.config.roles.*role && said != nullptr && said->can_write();
  });
}

std::optional<std::string> missing_voters(const situation& state) {
  if (state.nodes.is_quorate(state.nodes.self(), state.agreed)) {
    return std::nullopt;
  }
  std::vector<node_id> missing;
  for (const voter& seat : state.agreed.voters) {
    if (!state.can_vote(seat)) {
      missing.push_back(seat.node);
    }
  }
  return fmt::format("a majority of the voters: no vote can be had from {}",
                     state.agreed.names_of(missing));
}

std::optional<std::string> missing_answers(const situation& state, const color_state& color) {
  std::vector<seal_answer> answers;
  std::vector<node_id> missing;
  for (const auto& each : color.live->members) {
    if (const report* said = state.nodes.up(each.node)) {
      answers.push_back({each.node, said->disk, said->boot == each.boot});
    } else if (is_witness(*color.live, each.node)) {
      missing.push_back(each.node);
    }
  }
  if (missing.empty() || proof_of_end(state.agreed, *color.live, answers) != end_proof::none) {
    return std::nullopt;
  }
  return fmt::format(
      "{}, to prove how term {} ended: start it or, if its disk is gone for good, run `quipu disk "
      "lost`",
      state.agreed.names_of(missing), raw(color.term));
}

std::optional<std::string> stuck_engines(const situation& state, const color_state& color) {
  std::optional<std::string> reason;
  for (const node_id node : color.live->engines) {
    const engine_status* engine = state.engine_on(node, color.id);
    if (engine != nullptr && engine->waiting_for.empty()) {
      return std::nullopt;
    }
    reason = engine != nullptr ? engine->waiting_for : reason;
  }
  return reason;
}

}  // namespace

std::optional<std::string> waiting_for(const situation& state, const color_state& color) {
  if (state.is_running(color)) {
    return stuck_engines(state, color);
  }
  if (auto voters = missing_voters(state)) {
    return voters;
  }
  if (color.live) {
    return missing_answers(state, color)
        .value_or(fmt::format("the end of term {} to be agreed", raw(color.term)));
  }
  return fmt::format(
      "{0} storage nodes, {0} sequencer nodes and an engine that work and can reach each other",
      color.config.min_copies);
}

std::string waiting_to_found(const cluster_config& config, const roster& nodes) {
  std::vector<std::string> down;
  for (const node_config& node : config.nodes) {
    const report* said = nodes.up(node.id());
    if (said == nullptr) {
      down.push_back(node.name);
    } else if (said->founding != nodes.own().founding) {
      return fmt::format(
          "a layout: {} and this node differ in their cluster.toml, or one holds old data",
          node.name);
    }
  }
  return down.empty() ? "the first layout" : fmt::format("{} to start", fmt::join(down, ", "));
}

bool is_out_of_space(const situation& state, const color_state& color) {
  const auto has = [&](bool node_roles::*role, disk_health health) {
    return std::ranges::count_if(state.agreed.members, [&](const member& node) {
      const report* said = state.nodes.up(node.id);
      return node.config.roles.*role && said != nullptr && said->health == health;
    });
  };
  const auto is_short = [&](bool node_roles::*role, std::ptrdiff_t needed) {
    return has(role, disk_health::GOOD) < needed && has(role, disk_health::LOW) > 0;
  };
  return is_short(&node_roles::storage, color.config.min_copies) ||
         is_short(&node_roles::sequencer, color.config.min_copies) ||
         is_short(&node_roles::engine, 1);
}

std::size_t failures_tolerated(const situation& state, const color_state& color) {
  const auto votes = std::ranges::count_if(state.agreed.voters,
                                           [&](const voter& seat) { return state.can_vote(seat); });
  const std::ptrdiff_t needed = color.config.min_copies;
  const std::ptrdiff_t spare = std::min({
      votes - static_cast<std::ptrdiff_t>(state.agreed.majority()),
      count_able(state, &node_roles::storage) - needed,
      count_able(state, &node_roles::sequencer) - needed,
      static_cast<std::ptrdiff_t>(fewest_copies(state, color, any_node)) - 1,
      // Ending a term takes an answer from one sequencer of each quorum.
      color.live ? static_cast<std::ptrdiff_t>(color.live->quorum) - 1 : 0,
  });
  return state.is_running(color) ? std::max<std::ptrdiff_t>(spare, 0) : 0;
}

std::vector<std::string> pending_work(const situation& state) {
  std::vector<std::string> work;
  for (const member& node : state.agreed.members) {
    if (node.leaving || node.retiring != no_roles) {
      work.push_back(fmt::format("moving roles and data off {}", node.config.name));
    } else if (node.disk == disk_id{}) {
      work.push_back(fmt::format("waiting for {} to start", node.config.name));
    }
  }
  layout tidied = state.agreed;
  tidy_members(state, tidied);
  if (tidied.voters != state.agreed.voters || !are_voters_settled(state)) {
    work.emplace_back("seating the voters");
  }
  for (const color_state& color : state.agreed.colors) {
    const std::string& name = color.config.name;
    const std::size_t copies = fewest_copies(state, color, any_node);
    if (const auto obstacle = waiting_for(state, color)) {
      work.push_back(fmt::format("{} is waiting for {}", name, *obstacle));
    } else if (color.closing) {
      work.push_back(fmt::format("removing {}", name));
    } else if (!is_at_full_strength(*color.live, color.config) ||
               reason_to_replace(state, color, plan_term(state, color))) {
      work.push_back(fmt::format("placing {} as it is configured", name));
    } else if (copies < full_copies(state.agreed, color)) {
      work.push_back(fmt::format("copying {}: some of it has {} of {} copies", name, copies,
                                 full_copies(state.agreed, color)));
    }
  }
  return work;
}

}  // namespace quipu
