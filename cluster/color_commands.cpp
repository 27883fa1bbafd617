#include "cluster/color_commands.hpp"

#include "cluster/briefings.hpp"
#include "cluster/tree_plan.hpp"

namespace quipu {

namespace json = boost::json;

namespace {

auto no_such_color(const std::string& name) {
  return fail(error_code::absent, "there is no color " + in_quotes(name));
}

bool can_post(const situation& state, const color_state& color, const posting& wanted) {
  const auto plan = plan_term(state, color, wanted);
  return plan && host_of(*plan, wanted.tree_node) == wanted.node;
}

/// The node after the present one, going round the members, that could take the role.
node_id next_host(const situation& state, const color_state& color, const std::string& tree_node) {
  std::vector<member> members = state.agreed.members;
  const auto present = std::ranges::find(members, host_of(*color.live, tree_node), &member::id);
  std::ranges::rotate(members, std::next(present));
  const auto found = std::ranges::find_if(members, [&](const member& node) {
    return can_post(state, color, {node.id, tree_node});
  });
  return found != members.end() ? found->id : members.back().id;
}

class swap_under_way {
public:
  swap_under_way(const color_state& color, posting wanted, const stopwatch& timings)
      : name_{color.config.name},
        id_{color.id},
        first_{color.term},
        wanted_{std::move(wanted)},
        timings_{&timings} {}

  command_progress operator()(const situation& state, wishes& wished) {
    const color_state* color = state.agreed.find(id_);
    if (color == nullptr) {
      return no_such_color(name_);
    }
    if (!state.is_running(*color) && (wanted_.node == node_id{} || !color->live)) {
      return std::nullopt;
    }
    const node_id present = host_of(*color->live, wanted_.tree_node);
    if (present == node_id{}) {
      return fail(error_code::absent,
                  fmt::format("the requests of {} pass no tree node {}: see `quipu actors`", name_,
                              in_quotes(wanted_.tree_node)));
    }
    if (wanted_.node == node_id{}) {
      wanted_.node = next_host(state, *color, wanted_.tree_node);
    }
    if (color->term > first_ && present == wanted_.node) {
      return timings_->describe(last_event(state.agreed, *color));
    }
    if (!can_post(state, *color, wanted_)) {
      return fail(error_code::refused,
                  state.agreed.name_of(wanted_.node) +
                      (wanted_.tree_node.empty()
                           ? " cannot lead: it must be up, steady and have the sequencer role"
                           : " cannot take a tree node: it must be up and steady"));
    }
    wished.swaps[id_] = wanted_;
    return std::nullopt;
  }

private:
  /// The history is short, so the terms of many other colors may have pushed it out.
  reconfiguration last_event(const layout& agreed, const color_state& color) const {
    const auto found = std::ranges::find(agreed.history.rbegin(), agreed.history.rend(), name_,
                                         &reconfiguration::color);
    return found != agreed.history.rend()
               ? *found
               : reconfiguration{name_, color.term, agreed.name_of(color.live->sequencers.front()),
                                 "it was swapped", color.time};
  }

  std::string name_;
  color_id id_;
  term_id first_;
  posting wanted_;
  const stopwatch* timings_;
};

cluster_config running_config(const layout& agreed) {
  cluster_config config{.tree = agreed.tree};
  for (const member& node : agreed.members) {
    config.nodes.push_back(node.config);
  }
  return config;
}

layout& to_edit(const situation& state, wishes& wished) {
  return wished.edited ? *wished.edited : wished.edited.emplace(state.agreed);
}

command_progress wish_for_color(const situation& state, wishes& wished,
                                const color_config& wanted) {
  const layout& next = wished.edited ? *wished.edited : state.agreed;
  if (next.color_named(wanted.name) != nullptr) {
    return std::nullopt;
  }
  if (next.colors.size() >= most_colors) {
    return fail(error_code::refused,
                fmt::format("a cluster has at most {} colors: remove one first", most_colors));
  }
  to_edit(state, wished).add_color(wanted).declared = false;
  return std::nullopt;
}

}  // namespace

command_step swap_command(const json::object& argument, const situation& state,
                          const stopwatch& timings) {
  const color_state* color = state.agreed.color_named(text_in(argument, "color"));
  if (color == nullptr) {
    return at_once(no_such_color(text_in(argument, "color")));
  }
  const std::string to = text_in(argument, "to");
  if (!to.empty() && state.agreed.find(id_of_node(to)) == nullptr) {
    return at_once(no_such_node(to));
  }
  const std::string tree_node = text_in(argument, "tree_node");
  return swap_under_way{
      *color,
      {to.empty() ? node_id{} : id_of_node(to), tree_node == color->config.owner ? "" : tree_node},
      timings};
}

command_step add_color_command(json::object argument, const situation& state) {
  const std::string name = text_in(argument, "name");
  argument.erase("name");
  const bool is_new = state.agreed.color_named(name) == nullptr;
  return [name, settings = std::move(argument), is_new](const situation& later,
                                                        wishes& wished) -> command_progress {
    const auto wanted = parse_color(name, settings, running_config(later.agreed));
    const color_state* color = later.agreed.color_named(name);
    if (!wanted || color == nullptr) {
      return wanted ? wish_for_color(later, wished, *wanted) : fail(wanted.error());
    }
    if (color->closing || color->config != *wanted) {
      return fail(error_code::refused,
                  fmt::format("the color {} {}", name,
                              color->closing
                                  ? "is being removed: add it when that is done"
                                  : "exists with other settings: change them with `quipu apply`"));
    }
    const auto obstacle = briefings::obstacle(later, *color);
    if (obstacle && obstacle->code == error_code::unavailable) {
      return std::nullopt;
    }
    return json::object{{"name", name}, {"created", is_new}};
  };
}

command_step remove_color_command(const json::object& argument, const situation& state) {
  const std::string name = text_in(argument, "name");
  const color_state* color = state.agreed.color_named(name);
  if (color == nullptr) {
    return at_once(no_such_color(name));
  }
  if (name == main_color) {
    return at_once(fail(error_code::refused, "main always exists: delete its books instead"));
  }
  return [name, id = color->id, force = flag_in(argument, "force")](
             const situation& later, wishes& wished) -> command_progress {
    const color_state* left = later.agreed.find(id);
    if (left == nullptr) {
      return json::object{{"name", name}};
    }
    if (force || !left->closing) {
      auto& colors = to_edit(later, wished).colors;
      if (const auto edited = std::ranges::find(colors, id, &color_state::id);
          edited != colors.end()) {
        edited->closing = true;
        colors.erase(edited, force ? std::next(edited) : edited);
      }
    }
    return std::nullopt;
  };
}

}  // namespace quipu
