#include "actors/gateway/front/operations.hpp"

#include <boost/json/serialize.hpp>

namespace quipu {
namespace {

void command(call& asked, std::string name, const boost::json::object& argument = {}) {
  auto on_answer = [](call& done, std::string answer) { done.reply({.body = std::move(answer)}); };
  if (session* gateway = asked.begin()) {
    gateway->command(std::move(name), boost::json::serialize(argument), steady_now(),
                     asked.then<std::string>(on_answer));
  }
}

std::string checked_name(call& asked, std::string_view what, std::string name) {
  asked.require(check_name(what, name));
  return name;
}

std::string node_of(call& asked) {
  return checked_name(asked, "node", asked.path(0));
}

std::string actor_of(call& asked) {
  std::string path = asked.path(0);
  asked.require(check_label("actor's path", path));
  return path;
}

}  // namespace

void get_status(call& asked) {
  command(asked, "status");
}

void get_readiness(call& asked) {
  command(asked, "ready");
}

void list_actors(call& asked) {
  command(asked, "actors");
}

void get_actor(call& asked) {
  command(asked, "actors", {{"path", actor_of(asked)}});
}

void act_on_actor(call& asked) {
  if (asked.value("action") != "crash") {
    asked.fault("say what to do to the actor: the only action is action=crash");
  }
  command(asked, "crash", {{"path", actor_of(asked)}});
}

void apply_config(call& asked) {
  const std::string& toml = asked.request().body;
  if (!is_utf8(toml)) {
    asked.fault("the body is not UTF-8: send the text of cluster.toml");
  }
  command(asked, "apply",
          {{"toml", toml}, {"file", "cluster.toml"}, {"dry_run", asked.flag("dry_run")}});
}

void drain_node(call& asked) {
  command(asked, "drain", {{"node", node_of(asked)}, {"cancel", false}});
}

void cancel_drain(call& asked) {
  command(asked, "drain", {{"node", node_of(asked)}, {"cancel", true}});
}

void lose_disk(call& asked) {
  command(asked, "lose_disk", {{"node", node_of(asked)}});
}

void swap_sequencer(call& asked) {
  boost::json::object argument{{"color", checked_name(asked, "color", asked.path(0))}};
  if (const auto node = asked.value("to")) {
    argument["to"] = checked_name(asked, "node", *node);
  }
  if (const auto moved = asked.value("tree_node")) {
    argument["tree_node"] = *moved;
  }
  command(asked, "swap", argument);
}

}  // namespace quipu
