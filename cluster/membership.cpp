#include "cluster/membership.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "cluster/census.hpp"
#include "cluster/tree_config.hpp"

namespace quipu {
namespace {

constexpr std::size_t most_voters = 7;

std::string describe(const node_config& node) {
  return fmt::format("{} at {} and {}, in zone {}, with roles [{}]", node.name, node.http,
                     node.peer, node.zone, fmt::join(names_of(node.roles), ", "));
}

std::string describe(const color_config& color) {
  return fmt::format(
      "{} with {} copies (at least {}), {} shards, {} sequencers and {} engines, in {} order under "
      "{}",
      color.name, color.copies, color.min_copies, color.shards, color.sequencers, color.engines,
      name_of(color.order), color.owner);
}

void set_roles(member& node, const node_roles& roles) {
  for (const auto role : {&node_roles::sequencer, &node_roles::storage, &node_roles::engine}) {
    node.retiring.*role = (node.retiring.*role || node.config.roles.*role) && !(roles.*role);
  }
  node.config.roles = roles;
}

void apply_nodes(const cluster_config& config, layout& next, std::vector<std::string>& plan) {
  for (member& node : next.members) {
    if (!node.leaving &&
        std::ranges::find(config.nodes, node.id, &node_config::id) == config.nodes.end()) {
      plan.push_back(
          fmt::format("remove node {}, once its roles and data have moved", node.config.name));
      node.leaving = true;
      set_roles(node, no_roles);
    }
  }
  for (const node_config& wanted : config.nodes) {
    const auto known = std::ranges::find(next.members, wanted.id(), &member::id);
    if (known == next.members.end()) {
      plan.push_back("add node " + describe(wanted));
      next.members.push_back({wanted.id(), wanted});
    } else if (known->config != wanted || known->leaving) {
      plan.push_back("keep node " + describe(wanted));
      set_roles(*known, wanted.roles);
      known->config = wanted;
      known->leaving = false;
    }
  }
}

void apply_colors(const cluster_config& config, layout& next, std::vector<std::string>& plan) {
  for (const color_config& wanted : config.colors) {
    const auto known = std::ranges::find(next.colors, wanted.name,
                                         [](const color_state& each) { return each.config.name; });
    if (known == next.colors.end()) {
      plan.push_back("add color " + describe(wanted));
      next.add_color(wanted);
    } else if (known->config != wanted || !known->declared) {
      plan.push_back("run color " + describe(wanted));
      known->config = wanted;
      known->declared = true;
    }
  }
}

void apply_tree(const cluster_config& config, layout& next, std::vector<std::string>& plan) {
  if (std::exchange(next.tree, config.tree) == config.tree) {
    return;
  }
  std::vector<std::string> parts;
  for (const tree_node_config& each : config.tree) {
    parts.push_back(each.name + (each.parent.empty() ? "" : " under " + each.parent) +
                    (each.nodes.empty() ? "" : " for " + next.names_of(each.nodes)));
  }
  plan.push_back(fmt::format("use the tree: {}", fmt::join(parts, "; ")));
}

std::vector<std::string> apply_all(const cluster_config& config, layout& next) {
  std::vector<std::string> plan;
  apply_nodes(config, next, plan);
  apply_tree(config, next, plan);
  apply_colors(config, next, plan);
  return plan;
}

/// A color that the file leaves out stays as it is, if a command added it and it can still run.
result<> check_unlisted(const color_state& color, const cluster_config& config) {
  const std::string& name = color.config.name;
  if (std::ranges::find(config.colors, name, &color_config::name) != config.colors.end() ||
      color.closing) {
    return {};
  }
  if (color.declared) {
    return fail(error_code::refused,
                fmt::format("removing the color {0} would lose its books: keep [color.{0}], or run "
                            "`quipu color remove {0}` first",
                            name));
  }
  return parse_color(name, settings_of(color.config), config)
      .map([](const color_config&) {})
      .map_error([&](const error& why) {
        return error{
            error_code::refused,
            fmt::format(
                "the color {0} could not run as it was added; declare it in [color.{0}] ({1})",
                name, why.message)};
      });
}

/// The configuration must be able to run on those of its nodes that are up now.
result<> check_can_run(const situation& state, const cluster_config& config) {
  std::vector<std::string> down;
  std::size_t voters = 0;
  std::array<std::size_t, 3> up{};
  for (const node_config& node : config.nodes) {
    const report* said = state.nodes.up(node.id());
    voters += node.roles.sequencer ? 1 : 0;
    if (said == nullptr || !said->can_write()) {
      down.push_back(node.name);
      continue;
    }
    up[0] += node.roles.sequencer ? 1 : 0;
    up[1] += node.roles.storage ? 1 : 0;
    up[2] += node.roles.engine ? 1 : 0;
  }
  const auto needed = std::ranges::max(config.colors, {}, &color_config::min_copies).min_copies;
  if (up[0] <= voters / 2 || std::ranges::min(up) < needed) {
    return fail(
        error_code::refused,
        fmt::format(
            "too few of the new configuration's nodes are up to form a majority and keep {} "
            "copies: start {} first",
            needed, fmt::join(down, ", ")));
  }
  return {};
}

/// Those that have a seat keep it, so that the voters change no more than they must.
std::vector<voter> wanted_voters(const layout& next) {
  std::vector<voter> seats;
  for (const member& node : next.members) {
    if (node.config.roles.sequencer && node.disk != disk_id{}) {
      seats.push_back({node.id, node.disk});
    }
  }
  std::ranges::stable_partition(seats, [&](const voter& seat) {
    return std::ranges::find(next.voters, seat.node, &voter::node) != next.voters.end();
  });
  seats.resize(std::min(seats.size(), most_voters));
  return seats;
}

bool has_majority(const std::vector<voter>& seats, auto&& counts) {
  return static_cast<std::size_t>(std::ranges::count_if(seats, counts)) > seats.size() / 2;
}

// An engine that was stopped and started within a term would number its batches from 1 again.
bool is_still_placed(const member& node, const placement& live) {
  return node.leaving ? live.find(node.id) != nullptr
                      : node.retiring.engine && contains(live.engines, node.id);
}

bool can_release(const situation& state, const member& node) {
  const auto is_safe = [&](const color_state& color) {
    const auto stores = [](const member& each) { return each.config.roles.storage; };
    const auto indexes = [](const member& each) { return each.config.roles.engine; };
    const auto stays = [](const member& each) { return !each.leaving; };
    const std::size_t full = full_copies(state.agreed, color);
    return state.is_running(color) && !is_still_placed(node, *color.live) &&
           data_copies(state, color, stores) >= color.config.copies &&
           index_copies(state, color, indexes) >= full &&
           (!node.retiring.sequencer ||
            fewest_copies(state, color, stays) >= color.config.min_copies);
  };
  const bool votes =
      std::ranges::find(state.agreed.voters, node.id, &voter::node) != state.agreed.voters.end();
  return !(votes && node.retiring.sequencer) && are_voters_settled(state) &&
         std::ranges::all_of(state.agreed.colors, is_safe);
}

void note_presence(const situation& state, member& node) {
  if (const report* said = state.nodes.up(node.id)) {
    node.disk = said->disk;
    node.lost = false;
    node.draining = node.draining == said->boot ? node.draining : boot_id{};
  }
}

}  // namespace

std::uint64_t digest_of(const cluster_config& config) {
  layout described;
  const std::string text = fmt::format("{}", fmt::join(apply_all(config, described), "\n"));
  return XXH3_64bits(text.data(), text.size()) | 1U;
}

std::optional<layout> found_cluster(const cluster_config& config, const roster& nodes,
                                    cluster_id id) {
  const auto is_fresh = [&](const node_config& node) {
    const report* said = nodes.up(node.id());
    return said != nullptr && said->founding == nodes.own().founding;
  };
  if (config.nodes.front().id() != nodes.self() || nodes.own().founding == 0 ||
      !std::ranges::all_of(config.nodes, is_fresh)) {
    return std::nullopt;
  }
  layout first{.version = 1, .cluster = id, .voters_since = 1};
  apply_all(config, first);
  for (member& node : first.members) {
    node.disk = nodes.up(node.id)->disk;
  }
  first.voters = wanted_voters(first);
  return first;
}

result<std::vector<std::string>> apply_config(const situation& state, const cluster_config& config,
                                              layout& next) {
  for (const color_state& color : next.colors) {
    if (auto kept = check_unlisted(color, config); !kept) {
      return fail(std::move(kept.error()));
    }
  }
  layout changed = next;
  std::vector<std::string> plan = apply_all(config, changed);
  if (changed.colors.size() > most_colors) {
    return fail(error_code::refused, fmt::format("a cluster has at most {} colors", most_colors));
  }
  if (plan.empty()) {
    return plan;
  }
  return check_can_run(state, config).map([&] {
    next = std::move(changed);
    return plan;
  });
}

bool are_voters_settled(const situation& state) {
  return has_majority(state.agreed.voters, [&](const voter& seat) {
    return state.can_vote(seat) &&
           state.nodes.up(seat.node)->synced_version >= state.agreed.voters_since;
  });
}

void tidy_members(const situation& state, layout& next) {
  for (member& node : next.members) {
    note_presence(state, node);
  }
  const std::vector<voter> seats = wanted_voters(next);
  if (seats != next.voters && are_voters_settled(state) &&
      has_majority(seats, [&](const voter& seat) { return state.can_vote(seat); })) {
    next.voters = seats;
    next.voters_since = state.agreed.version + 1;
  }
  for (const member& node : state.agreed.members) {
    if ((node.leaving || node.retiring != no_roles) && can_release(state, node)) {
      const auto released = std::ranges::find(next.members, node.id, &member::id);
      released->retiring = no_roles;
      if (node.leaving) {
        next.members.erase(released);
      }
    }
  }
}

std::optional<std::string> obstacle_to_stopping(const situation& state, const member& node) {
  const auto votes_elsewhere = [&](const voter& seat) {
    return seat.node != node.id && state.can_vote(seat) &&
           !state.is_departing(*state.agreed.find(seat.node));
  };
  if (!has_majority(state.agreed.voters, votes_elsewhere) || !are_voters_settled(state)) {
    return "a majority of the voters to be up without it";
  }
  for (const color_state& color : state.agreed.colors) {
    if (!state.is_running(color) || color.live->find(node.id) != nullptr) {
      return fmt::format("the roles of {} to move to other nodes", color.config.name);
    }
    const auto stays = [&](const member& each) {
      return each.id != node.id && !state.is_departing(each);
    };
    if (fewest_copies(state, color, stays) < color.config.min_copies) {
      return fmt::format("{} copies of {} on other nodes", color.config.min_copies,
                         color.config.name);
    }
  }
  return std::nullopt;
}

}  // namespace quipu
