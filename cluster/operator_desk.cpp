#include "cluster/operator_desk.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "cluster/color_commands.hpp"
#include "cluster/diagnosis.hpp"
#include "cluster/membership.hpp"
#include "cluster/planner.hpp"
#include "messages/failure.hpp"
#include "messages/spelling.hpp"

namespace quipu {

using namespace std::chrono_literals;
namespace json = boost::json;

namespace {

constexpr duration command_patience = 5s;
/// How long `apply` gives new nodes to answer its dialling.
constexpr duration arrival_patience = 2s;
constexpr std::size_t most_commands = 1024;

void send_answer(const address& client, std::uint64_t id, const result<json::value>& outcome,
                 outbox& out) {
  const std::string text = outcome ? json::serialize(*outcome) : "";
  draft<wire::Answer> reply{text.size()};
  reply->setId(id);
  outcome ? reply->setJson(as_text(text)) : write(reply->initFailure(), outcome.error());
  out.send(client, reply.done());
}

auto no_such_actor(const std::string& path) {
  return fail(error_code::absent, "there is no actor " + in_quotes(path) + ": see `quipu actors`");
}

/// Wishes for a member to be changed. True if it already is as the change would leave it.
bool wish_for(const situation& state, wishes& wished, node_id node, auto&& change) {
  member changed = *state.agreed.find(node);
  change(changed);
  if (changed == *state.agreed.find(node)) {
    return true;
  }
  wished.edited = wished.edited.value_or(state.agreed);
  change(*std::ranges::find(wished.edited->members, node, &member::id));
  return false;
}

}  // namespace

void operator_desk::take(const envelope& command, const situation& state, outbox& out) {
  const auto request = command.body.as<wire::Command>();
  json::error_code malformed;
  const json::value argument = json::parse(view_of(request.getArgument()), malformed);
  command_step first =
      at_once(fail(error_code::invalid, "a command's argument must be a JSON object"));
  if (commands_.size() >= most_commands) {
    first = at_once(fail(error_code::overloaded, "too many commands are under way"));
  } else if (argument.is_object()) {
    first = begin(view_of(request.getName()), argument.get_object(), state, out);
  }
  commands_.push_back(
      {command.from, request.getId(), state.now + command_patience, std::move(first)});
}

auto operator_desk::begin(std::string_view name, const json::object& argument,
                          const situation& state, outbox& out) -> command_step {
  if (name == "status") {
    return at_once(describe_cluster(state, config_, self_.name, timings_));
  }
  if (name == "actors") {
    return actors(text_in(argument, "path"), state, out);
  }
  if (name == "crash") {
    return crash(text_in(argument, "path"), state, out);
  }
  if (state.agreed.version == 0) {
    return at_once(fail(error_code::unavailable,
                        "the node is waiting for " + waiting_to_found(config_, state.nodes)));
  }
  if (name == "ready") {
    return ready();
  }
  if (name == "apply") {
    return apply(argument, state.now);
  }
  if (name == "drain") {
    return drain(text_in(argument, "node"), flag_in(argument, "cancel"));
  }
  if (name == "lose_disk") {
    return lose_disk(text_in(argument, "node"));
  }
  if (name == "swap") {
    return swap_command(argument, state, timings_);
  }
  if (name == "add_color") {
    return add_color_command(argument, state);
  }
  if (name == "remove_color") {
    return remove_color_command(argument, state);
  }
  return at_once(fail(error_code::invalid, "there is no command " + in_quotes(name)));
}

wishes operator_desk::advance(const situation& state, outbox& out) {
  wishes wished;
  std::erase_if(closed_, [&](color_id color) { return state.agreed.find(color) == nullptr; });
  wished.removals = closed_;
  commands_.remove_if([&](const open_command& command) {
    command_progress made = command.next(state, wished);
    if (!made && state.now >= command.deadline) {
      made = fail(error_code::outcome_unknown,
                  "the change was not agreed in time, and may yet be: see `quipu status`");
    }
    if (made) {
      send_answer(command.client, command.id, *made, out);
    }
    return made.has_value();
  });
  std::erase_if(inspections_, [](const auto& each) { return each.expired(); });
  return wished;
}

void operator_desk::on(wire::Inspected::Reader account, const address& actor) {
  for (const auto& each : inspections_) {
    each.lock()->on(account, actor);
  }
}

auto operator_desk::ready() -> command_step {
  return [](const situation& state, wishes&) -> command_progress {
    if (state.nodes.own().stopping) {
      return fail(error_code::unavailable, "the node is stopping");
    }
    for (const color_state& color : state.agreed.colors) {
      if (const auto obstacle = briefings::obstacle(state, color)) {
        return fail(error_code::unavailable, obstacle->message);
      }
    }
    return json::object{{"ready", true}};
  };
}

auto operator_desk::actors(const std::string& path, const situation& state, outbox& out)
    -> command_step {
  std::vector<listed_actor> wanted = list_actors(state.agreed, self_);
  std::erase_if(wanted,
                [&](const listed_actor& actor) { return !path.empty() && actor.path != path; });
  if (wanted.empty()) {
    return at_once(no_such_actor(path));
  }
  const auto asked =
      std::make_shared<inspection>(std::move(wanted), ++last_inspection_, state, out);
  inspections_.push_back(asked);
  return [asked, only_one = !path.empty()](const situation& later, wishes&) -> command_progress {
    auto accounts = asked->result(later);
    if (!accounts) {
      return std::nullopt;
    }
    return only_one ? accounts->front()
                    : json::value(json::object{{"actors", std::move(*accounts)}});
  };
}

auto operator_desk::crash(const std::string& path, const situation& state, outbox& out) const
    -> command_step {
  const std::vector<listed_actor> all = list_actors(state.agreed, self_);
  const auto actor = std::ranges::find(all, path, &listed_actor::path);
  if (actor == all.end()) {
    return at_once(no_such_actor(path));
  }
  if (actor->at.kind == role_kind::supervisor) {
    return at_once(
        fail(error_code::refused, "a supervisor takes its node with it: stop the process instead"));
  }
  if (state.nodes.up(actor->at.node) == nullptr) {
    return at_once(fail(error_code::unavailable, "the actor's node cannot be reached"));
  }
  out.send(actor->at, draft<wire::Crash>{}.done());
  return at_once(json::object{{"path", path}});
}

auto operator_desk::apply(const json::object& argument, instant now) -> command_step {
  const std::string file = text_in(argument, "file");
  const auto parsed = parse_config(text_in(argument, "toml"), file.empty() ? "cluster.toml" : file);
  if (!parsed) {
    return at_once(fail(parsed.error()));
  }
  if (parsed->cluster.name != config_.name) {
    return at_once(
        fail(error_code::refused, fmt::format("the file is for the cluster {}, and this one is {}",
                                              parsed->cluster.name, config_.name)));
  }
  proposed_nodes_ = parsed->cluster.nodes;
  return [config = parsed->cluster, dry_run = flag_in(argument, "dry_run"),
          patience = now + arrival_patience, plan = std::vector<std::string>{}](
             const situation& state, wishes& wished) mutable -> command_progress {
    layout next = state.agreed;
    const auto remaining = apply_config(state, config, next);
    if (!remaining) {
      return state.now < patience ? command_progress{} : fail(remaining.error());
    }
    plan = plan.empty() ? *remaining : plan;
    if (dry_run || remaining->empty()) {
      return json::object{{"plan", json::value_from(plan)}, {"layout", state.agreed.version}};
    }
    wished.edited = std::move(next);
    return std::nullopt;
  };
}

auto operator_desk::drain(const std::string& node, bool cancel) -> command_step {
  return [node, cancel](const situation& state, wishes& wished) -> command_progress {
    const member* drained = state.agreed.find(id_of_node(node));
    if (drained == nullptr) {
      return no_such_node(node);
    }
    const report* said = state.nodes.up(drained->id);
    const boot_id boot = cancel ? boot_id{} : (said != nullptr ? said->boot : drained->draining);
    if (!wish_for(state, wished, drained->id, [&](member& each) { each.draining = boot; })) {
      return std::nullopt;
    }
    const auto obstacle = cancel ? std::nullopt : obstacle_to_stopping(state, *drained);
    return json::object{{"node", node},
                        {"safe_to_stop", !cancel && !obstacle},
                        {"waiting_for", obstacle ? json::value(*obstacle) : json::value{}}};
  };
}

auto operator_desk::lose_disk(const std::string& node) -> command_step {
  return [node](const situation& state, wishes& wished) -> command_progress {
    const node_id id = id_of_node(node);
    if (state.agreed.find(id) == nullptr) {
      return no_such_node(node);
    }
    if (state.nodes.up(id) != nullptr) {
      return fail(error_code::refused, node + " is up, so its disk is not lost");
    }
    const bool done = wish_for(state, wished, id, [](member& each) { each.lost = true; });
    return done ? command_progress{json::object{{"node", node}}} : std::nullopt;
  };
}

}  // namespace quipu
