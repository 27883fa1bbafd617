#include "cluster/coordinator.hpp"

#include "cluster/census.hpp"
#include "cluster/membership.hpp"
#include "cluster/planner.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration turn = 150ms;
/// Nodes that come back together are taken in together.
constexpr duration improvement_hold = 100ms;
constexpr duration weak_start_hold = 250ms;
constexpr duration review_period = 90ms;
constexpr duration ending_wait = 20ms;
constexpr std::size_t history_length = 16;

/// How many nodes that could coordinate come before this one.
int rank_of(const situation& state) {
  int rank = 0;
  for (const member& node : state.agreed.members) {
    if (node.id == state.nodes.self()) {
      break;
    }
    rank +=
        state.nodes.up(node.id) != nullptr && state.nodes.is_quorate(node.id, state.agreed) ? 1 : 0;
  }
  return rank;
}

std::optional<placement> plan_as_wished(const situation& state, const color_state& color,
                                        const wishes& wished) {
  const auto swap = wished.swaps.find(color.id);
  return plan_term(state, color, swap != wished.swaps.end() ? swap->second : posting{});
}

bool has_stopping_member(const situation& state, const placement& live) {
  return std::ranges::any_of(
      live.members, [&](const auto& each) { return state.nodes.of(each.node).report.stopping; });
}

}  // namespace

void coordinator::advance(const situation& state, const wishes& wished, outbox& out) {
  reviewing_ = state.now >= next_review_;
  if (!reviewing_ && !is_pressed(state, wished)) {
    return;
  }
  next_review_ = reviewing_ ? state.now + review_period : next_review_;
  needs_before_ = std::exchange(needs_, {});
  if (state.agreed.version == 0 || !state.nodes.is_quorate(state.nodes.self(), state.agreed)) {
    return;
  }
  layout next = wished.edited.value_or(state.agreed);
  bool wants_ballot = false;
  bool should_wait = false;
  for (const color_state& color : state.agreed.colors) {
    wants_ballot = wants_to_end(state, color, wished, out) || wants_ballot;
    if (const auto ending = endings_.find(color.id); ending != endings_.end()) {
      ending->second.advance(state, out);
      // Terms that end together share a layout, but one that cannot end holds up no other.
      const instant patience = ending->second.started() + ending_wait;
      if (!ending->second.is_finished() && state.now < patience) {
        should_wait = wants_ballot = true;
        out.wake_at(patience);
      }
    }
  }
  if (!wished.edited) {
    // A color goes only once its term has ended, so that no node can serve a latest read from it.
    std::erase_if(next.colors, [&](const color_state& color) {
      return wished.removals.contains(color.id) && (!color.live || has_ended(color.id));
    });
    for (color_state& color : next.colors) {
      begin_term(state, wished, color, next, out);
    }
  }
  if (next == state.agreed && !should_wait) {
    tidy_members(state, next);
    next = next != state.agreed && is_due({}, {}, state, out) ? next : state.agreed;
  }
  const bool has_changes = next != state.agreed;
  if (has_changes && !should_wait && proposer_.is_prepared()) {
    ++next.version;
    proposer_.propose(message_of(next), out);
  } else if (has_changes || wants_ballot) {
    proposer_.prepare(out);
  }
}

/// Whether anything has to be done sooner than the next look for improvements.
bool coordinator::is_pressed(const situation& state, const wishes& wished) const {
  const auto is_in_trouble = [&](const color_state& color) {
    return !state.is_running(color) || has_stopping_member(state, *color.live);
  };
  return wished.edited || !wished.swaps.empty() || !wished.removals.empty() || !needs_.empty() ||
         !endings_.empty() || std::ranges::any_of(state.agreed.colors, is_in_trouble);
}

/// Starts the color's ending if it is due. True if a planned one is only waiting for promises.
bool coordinator::wants_to_end(const situation& state, const color_state& color,
                               const wishes& wished, outbox& out) {
  if (!color.live || endings_.contains(color.id)) {
    return false;
  }
  if (const color_report* seal = state.seal_of(color)) {
    const bool is_in_hand =
        seal->sealed_by != state.nodes.self() && state.nodes.up(seal->sealed_by) != nullptr;
    if (is_due({color.id, color.term}, is_in_hand ? 2 * turn : duration::zero(), state, out)) {
      endings_.try_emplace(color.id, color, seal->cause, state.now);
    }
    return false;
  }
  std::optional<std::string> cause = "the color is being removed";
  if (const auto swap = wished.swaps.find(color.id); swap != wished.swaps.end()) {
    const std::string& moved = swap->second.tree_node;
    cause = (moved.empty() ? "the sequencer" : "the tree node " + moved) + " was swapped";
  } else if (!wished.removals.contains(color.id)) {
    const bool is_urgent = has_stopping_member(state, *color.live);
    if (!reviewing_ && !is_urgent && !needs_before_.contains({color.id, color.term})) {
      return false;
    }
    cause = reason_to_replace(state, color, plan_as_wished(state, color, wished));
    if (!cause || !is_due({color.id, color.term}, is_urgent ? duration::zero() : improvement_hold,
                          state, out)) {
      return false;
    }
  }
  if (proposer_.is_prepared()) {
    endings_.try_emplace(color.id, color, *cause, state.now);
  }
  return true;
}

void coordinator::begin_term(const situation& state, const wishes& wished, color_state& color,
                             layout& next, outbox& out) {
  if (color.live && !has_ended(color.id)) {
    return;
  }
  auto plan = plan_as_wished(state, color, wished);
  reconfiguration event{.cause = color.term == term_id{1} ? "the color was created"
                                                          : "enough nodes are up again"};
  if (color.live) {
    event = endings_.at(color.id).close(color);
    forget_old_terms(state, color);
  } else if (!plan ||
             !is_due({color.id, color.term},
                     is_at_full_strength(*plan, color.config) ? duration::zero() : weak_start_hold,
                     state, out)) {
    return;
  }
  const log_time now{state.now.time_since_epoch() + state.nodes.clock_offset(state.agreed).value()};
  color.time = std::max(color.time, now);
  if (plan) {
    plan->term = color.term;
    event.sequencer = state.agreed.name_of(plan->sequencers.front());
  }
  color.live = std::move(plan);
  event.color = color.config.name;
  event.term = color.term;
  event.time = now;
  next.history.push_back(std::move(event));
  if (next.history.size() > history_length) {
    next.history.erase(next.history.begin());
  }
}

bool coordinator::has_ended(color_id color) const {
  const auto ending = endings_.find(color);
  return ending != endings_.end() && ending->second.is_finished();
}

bool coordinator::is_due(const need& pressing, duration hold, const situation& state, outbox& out) {
  const auto before = needs_before_.find(pressing);
  const instant since = needs_[pressing] =
      before == needs_before_.end() ? state.now : before->second;
  const instant due = since + hold + turn * rank_of(state);
  if (due > state.now) {
    out.wake_at(due);
  }
  return due <= state.now;
}

std::optional<message> coordinator::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Vote>()) {
    return proposer_.on(mail.body.as<wire::Vote>(), mail.from.node, out);
  }
  const auto tell = [&](color_id color, auto&& news) {
    if (const auto ending = endings_.find(color); ending != endings_.end()) {
      news(ending->second);
    }
  };
  if (mail.body.is<wire::Sealed>()) {
    const auto answer = mail.body.as<wire::Sealed>();
    tell(color_id{answer.getColor()},
         [&](term_ending& ending) { ending.on(answer, mail.from.node); });
  } else if (mail.body.is<wire::Batch>()) {
    tell(key_of(mail.body).lane.color, [&](term_ending& ending) { ending.on_fetched(mail.body); });
  } else if (mail.body.is<wire::Synced>()) {
    const auto synced = mail.body.as<wire::Synced>();
    const frame_key copy{lane_from(synced.getLane()), synced.getNumber()};
    tell(copy.lane.color, [&](term_ending& ending) { ending.on_copied(copy, mail.from.node); });
  }
  return std::nullopt;
}

void coordinator::on_new_layout(const layout& agreed) {
  proposer_.reset();
  // A live term stays as pressing as it was: other colors' layouts must not put its end off.
  std::erase_if(needs_, [&](const auto& each) {
    return !agreed.is_current(each.first.first, each.first.second) ||
           !agreed.find(each.first.first)->live;
  });
  std::erase_if(endings_, [&](const auto& each) {
    return !agreed.is_current(each.first, each.second.term());
  });
}

std::optional<instant> coordinator::ending_since(color_id color) const {
  const auto ending = endings_.find(color);
  return ending == endings_.end() ? std::nullopt : std::optional{ending->second.started()};
}

}  // namespace quipu
