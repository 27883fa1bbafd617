#include "cluster/term_roles.hpp"

#include <fmt/format.h>

#include "actors/sequencer/sequencer.hpp"
#include "actors/shard/replica.hpp"
#include "actors/tree/tree_node.hpp"
#include "actors/tree/tree_owner.hpp"
#include "cluster/end_proof.hpp"

namespace quipu {

namespace {

constexpr duration survey_patience = std::chrono::seconds{1};

std::unique_ptr<role> sequencer_on(node_id self, const color_state& color) {
  const placement& placed = *color.live;
  const address first = placed.sequencer_at(color.id, 0);
  if (first.node != self) {
    return std::make_unique<sequencer>(first);
  }
  if (placed.order() == color_order::TREE) {
    return std::make_unique<tree_owner>(placed.tree.front().name, first, color.time);
  }
  return std::make_unique<primary>(color.id, placed, color.time);
}

std::vector<effect::start> roles_on(node_id self, const color_state& color) {
  const placement& placed = *color.live;
  std::vector<effect::start> roles;
  if (contains(placed.sequencers, self)) {
    roles.push_back(
        {{self, role_kind::sequencer, color.id, placed.term}, sequencer_on(self, color)});
  }
  for (std::uint32_t place = 1; place < placed.tree.size(); ++place) {
    if (const placement::branch& each = placed.tree[place]; each.node == self) {
      roles.push_back(
          {placed.tree_node_at(color.id, place),
           std::make_unique<tree_node>(each.name, placed.tree_node_at(color.id, each.parent))});
    }
  }
  for (std::uint32_t index = 0; index < placed.shards.size(); ++index) {
    if (const placement::shard& shard = placed.shards[index]; contains(shard.replicas, self)) {
      const address listener = placed.order() == color_order::TREE
                                   ? address{shard.engine, role_kind::engine, color.id}
                                   : placed.sequencer_at(color.id, 0);
      roles.push_back({{self, role_kind::replica, color.id, placed.term, index},
                       std::make_unique<replica>(listener)});
    }
  }
  return roles;
}

}  // namespace

void term_roles::follow(const layout& agreed, std::uint32_t journal_opening, outbox& out) {
  for (auto old = terms_.begin(); old != terms_.end();) {
    if (agreed.is_current(old->first, old->second.placed.term)) {
      ++old;
    } else {
      stop(old->second, out);
      old = terms_.erase(old);
    }
  }
  for (const color_state& color : agreed.colors) {
    if (color.live && color.live->find(nodes_.self()) != nullptr && !terms_.contains(color.id)) {
      begin(agreed, color, terms_[color.id] = {*color.live, journal_opening}, out);
    }
  }
}

void term_roles::begin(const layout& agreed, const color_state& color, term& started, outbox& out) {
  const placement& placed = started.placed;
  if (const auto cause = obstacle(agreed, placed)) {
    seal(color.id, *cause, out);
    return;
  }
  for (effect::start& each : roles_on(nodes_.self(), color)) {
    started.actors.push_back(each.actor);
    out.effects.emplace_back(std::move(each));
  }
}

// Nothing is resent within a term, so it can run only if every link is there from its start.
std::optional<std::string> term_roles::obstacle(const layout& agreed,
                                                const placement& placed) const {
  if (placed.find(nodes_.self())->boot != nodes_.own().boot) {
    return agreed.name_of(nodes_.self()) + " restarted";
  }
  for (const auto& each : placed.members) {
    const report* said = nodes_.up(each.node);
    if (said == nullptr || said->boot != each.boot) {
      return fmt::format("{} could not reach {}", agreed.name_of(nodes_.self()),
                         agreed.name_of(each.node));
    }
  }
  if (!nodes_.own().can_write()) {
    return fmt::format("the disk of {} {}", agreed.name_of(nodes_.self()),
                       name_of(nodes_.own().health));
  }
  return std::nullopt;
}

void term_roles::stop(term& running, outbox& out) {
  for (const address& actor : std::exchange(running.actors, {})) {
    out.effects.emplace_back(effect::stop{actor});
  }
}

void term_roles::seal(color_id color, const std::string& cause, outbox& out, node_id asked_by) {
  const auto live = terms_.find(color);
  if (live == terms_.end() || live->second.sealed) {
    return;
  }
  stop(live->second, out);
  live->second.sealed = out.now;
  color_report& said = nodes_.own().colors[color];
  said.sealed = live->second.placed.term;
  said.sealed_by = asked_by;
  said.cause = cause;
}

void term_roles::seal_all(const std::string& cause, outbox& out) {
  for (const auto& [color, live] : terms_) {
    seal(color, cause, out);
  }
}

void term_roles::seal_shared_with(node_id peer, const std::string& cause, outbox& out) {
  for (const auto& [color, live] : terms_) {
    if (live.placed.find(peer) != nullptr) {
      seal(color, cause, out);
    }
  }
}

// The survey follows the stop, so it sees all that this node's roles acknowledged.
void term_roles::on(wire::Seal::Reader request, const address& asker, outbox& out) {
  const color_id color{request.getColor()};
  const auto live = terms_.find(color);
  if (live == terms_.end() || raw(live->second.placed.term) != request.getTerm()) {
    return;
  }
  seal(color, request.getCause(), out, asker.node);
  if (!is_witness(live->second.placed, nodes_.self())) {
    return;
  }
  live->second.askers.insert(asker);
  // Seals are repeated until they are answered, and must not bury a slow reader in surveys.
  if (out.now >= live->second.resurvey_at) {
    live->second.resurvey_at = out.now + survey_patience;
    const auto shards = lanes_to_survey(live->second.placed, nodes_.self());
    draft<wire::Survey> survey{shards.size() * sizeof(shard_id)};
    fill(survey->initShards(shards.size()), shards);
    survey->setColor(request.getColor());
    survey->setTerm(request.getTerm());
    out.send(out.local(role_kind::reader), survey.done());
  }
}

// After a restart or a reopening, a zeroed last frame looks like no frame, so the answer is unsure.
void term_roles::on(wire::Surveyed::Reader survey, outbox& out) {
  const auto live = terms_.find(color_id{survey.getColor()});
  if (live == terms_.end() || raw(live->second.placed.term) != survey.getTerm()) {
    return;
  }
  live->second.resurvey_at = {};
  draft<wire::Sealed> answer{512};
  answer->setColor(survey.getColor());
  answer->setTerm(survey.getTerm());
  answer->setDisk(raw(nodes_.own().disk));
  answer->setSure(live->second.placed.find(nodes_.self())->boot == nodes_.own().boot &&
                  survey.getOpening() == live->second.journal_opening &&
                  !survey.getTail().getDamaged());
  answer->setTail(survey.getTail());
  const message sent = answer.done();
  for (const address& asker : std::exchange(live->second.askers, {})) {
    out.send(asker, sent);
  }
}

void term_roles::on_crashed(const address& actor, const std::string& cause, outbox& out) {
  if (runs(actor)) {
    std::erase(terms_.at(actor.color).actors, actor);
    seal(actor.color, cause, out);
  }
}

bool term_roles::runs(const address& actor) const {
  const auto live = terms_.find(actor.color);
  return live != terms_.end() && contains(live->second.actors, actor);
}

std::optional<instant> term_roles::sealed_since(color_id color) const {
  const auto live = terms_.find(color);
  return live == terms_.end() ? std::nullopt : live->second.sealed;
}

}  // namespace quipu
