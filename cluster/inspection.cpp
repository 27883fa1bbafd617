#include "cluster/inspection.hpp"

#include <boost/json/parse.hpp>
#include <fmt/format.h>

namespace quipu {

using namespace std::chrono_literals;
namespace json = boost::json;

namespace {

constexpr duration patience = 250ms;

void list_singular(const node_config& node, std::vector<listed_actor>& actors) {
  for (auto kind = role_kind::supervisor; kind < role_kind::engine; kind = after(kind)) {
    actors.push_back({fmt::format("{}/{}", node.name, name_of(kind)), {node.id(), kind}});
  }
}

void list_color(const layout& agreed, const color_state& color, std::vector<listed_actor>& actors) {
  const std::string& name = color.config.name;
  const placement placed = color.live.value_or(placement{});
  for (std::size_t index = 0; index < placed.sequencers.size(); ++index) {
    actors.push_back(
        {fmt::format("{}/sequencer/{}", name, index), placed.sequencer_at(color.id, index)});
  }
  for (std::uint32_t place = 1; place < placed.tree.size(); ++place) {
    actors.push_back({fmt::format("{}/tree/{}", name, placed.tree[place].name),
                      placed.tree_node_at(color.id, place)});
  }
  for (std::uint32_t shard = 0; shard < placed.shards.size(); ++shard) {
    for (const node_id node : placed.shards[shard].replicas) {
      actors.push_back({fmt::format("{}/shard/{}/{}", name, shard, agreed.name_of(node)),
                        {node, role_kind::replica, color.id, placed.term, shard}});
    }
  }
  for (const node_id node : agreed.engine_nodes()) {
    actors.push_back({fmt::format("{}/engine/{}", name, agreed.name_of(node)),
                      {node, role_kind::engine, color.id}});
  }
}

json::object describe(const situation& state, const listed_actor& actor, const message* account) {
  const color_state* color = state.agreed.find(actor.at.color);
  const auto& restarts = state.nodes.of(actor.at.node).report.restarts;
  const auto restarted = restarts.find({actor.at.kind, actor.at.color});
  json::object described{
      {"path", actor.path},
      {"role", name_of(actor.at.kind)},
      {"node", color != nullptr ? state.agreed.name_of(actor.at.node)
                                : actor.path.substr(0, actor.path.find('/'))},
      {"color", color != nullptr ? json::value(color->config.name) : json::value{}},
      {"term", color != nullptr ? json::value(raw(color->term)) : json::value{}},
      {"restarts", restarted != restarts.end() ? restarted->second : 0},
      {"reachable", account != nullptr},
      {"mailbox", nullptr},
      {"state", nullptr}};
  if (account != nullptr) {
    described["mailbox"] = account->as<wire::Inspected>().getMailbox();
    json::error_code unreadable;
    described["state"] =
        json::parse(view_of(account->as<wire::Inspected>().getState()), unreadable);
  }
  return described;
}

}  // namespace

std::vector<listed_actor> list_actors(const layout& agreed, const node_config& self) {
  std::vector<listed_actor> actors;
  for (const member& node : agreed.members) {
    list_singular(node.config, actors);
  }
  if (agreed.find(self.id()) == nullptr) {
    list_singular(self, actors);
  }
  for (const color_state& color : agreed.colors) {
    list_color(agreed, color, actors);
  }
  return actors;
}

inspection::inspection(std::vector<listed_actor> actors, std::uint64_t id, const situation& state,
                       outbox& out)
    : actors_{std::move(actors)}, id_{id}, deadline_{state.now + patience} {
  draft<wire::Inspect> question;
  question->setId(id);
  const message sent = question.done();
  for (const listed_actor& actor : actors_) {
    if (state.nodes.up(actor.at.node) != nullptr) {
      out.send(actor.at, sent);
      ++asked_;
    }
  }
}

void inspection::on(wire::Inspected::Reader account, const address& actor) {
  if (account.getId() == id_) {
    accounts_.emplace(actor, copy_of(account));
  }
}

std::optional<json::array> inspection::result(const situation& state) const {
  if (accounts_.size() < asked_ && state.now < deadline_) {
    return std::nullopt;
  }
  json::array described;
  for (const listed_actor& actor : actors_) {
    const auto account = accounts_.find(actor.at);
    described.push_back(
        describe(state, actor, account != accounts_.end() ? &account->second : nullptr));
  }
  return described;
}

}  // namespace quipu
