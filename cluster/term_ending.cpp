#include "cluster/term_ending.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration reseal_period = 100ms;
constexpr duration longest_copy_pause = 4s;
constexpr duration longest_fetching_patience = 1min;
constexpr duration opening_patience = 10s;

std::vector<disk_id> disks_of(const placement& placed, const std::vector<node_id>& group) {
  std::vector<disk_id> disks;
  disks.reserve(group.size());
  for (const node_id node : group) {
    disks.push_back(placed.find(node)->disk);
  }
  return disks;
}

/// As many members that can write as the color has copies, those that should have it first.
std::vector<node_id> copy_targets(const situation& state, const color_state& color,
                                  shard_id shard) {
  const placement& placed = *color.live;
  std::vector<node_id> targets =
      shard == metalog_shard ? placed.sequencers : placed.shards.at(raw(shard)).replicas;
  for (const member& node : state.agreed.members) {
    if (!contains(targets, node.id)) {
      targets.push_back(node.id);
    }
  }
  std::erase_if(targets, [&](node_id node) {
    return state.nodes.up(node) == nullptr || !state.nodes.up(node)->can_write();
  });
  targets.resize(std::min<std::size_t>(targets.size(), color.config.copies));
  return targets;
}

message fetch_of(const frame_key& frame) {
  draft<wire::Fetch> fetch;
  write(fetch->initLane(), frame.lane);
  fetch->setFirst(frame.number);
  fetch->setCount(1);
  return fetch.done();
}

}  // namespace

void term_ending::advance(const situation& state, outbox& out) {
  const color_state& color = *state.agreed.find(color_);
  learn_from_indexes(state);
  if (!found_ && has_found_end(state, color)) {
    found_ = state.now;
    tail_.fix_end();
  }
  if (found_ && !finished_) {
    copy_tail(state, color, out);
  }
  if (!found_ && state.now >= reseal_at_) {
    send_seals(*color.live, out);
  }
}

// An index can have come further than the answers only if they are not certain.
void term_ending::learn_from_indexes(const situation& state) {
  for (const member& node : state.agreed.members) {
    if (const engine_status* engine = state.engine_on(node.id, color_);
        engine != nullptr && engine->saved.term == term_) {
      tail_.note_committed(engine->saved.cut, engine->saved.time);
    }
  }
}

// Short of certainty, the indexes may know of more than the answers do, so they get time to open.
bool term_ending::has_found_end(const situation& state, const color_state& color) const {
  const end_proof proof = proof_of_end(state.agreed, *color.live, answers_);
  const auto is_opening = [&](node_id node) {
    return state.nodes.up(node) != nullptr && state.engine_on(node, color_) == nullptr;
  };
  return proof == end_proof::certain ||
         (proof == end_proof::best_possible &&
          (std::ranges::none_of(state.agreed.engine_nodes(), is_opening) ||
           state.now - started_ > opening_patience));
}

void term_ending::send_seals(const placement& placed, outbox& out) {
  reseal_at_ = out.now + reseal_period;
  draft<wire::Seal> seal{cause_.size()};
  seal->setColor(raw(color_));
  seal->setTerm(raw(term_));
  seal->setCause(as_text(cause_));
  const message sent = seal.done();
  for (const auto& each : placed.members) {
    // A damaged frame may have been mended since.
    const auto answer = std::ranges::find(answers_, each.node, &seal_answer::node);
    if (answer == answers_.end() || answer->damaged) {
      out.send({each.node, role_kind::supervisor}, sent);
    }
  }
}

void term_ending::copy_tail(const situation& state, const color_state& color, outbox& out) {
  bool is_safe = true;
  bool is_within_reach = true;
  for (const auto& [number, cut] : tail_.loose()) {
    if (cut.holders.size() < std::min(color.config.min_copies, color.live->quorum)) {
      is_safe = false;
      is_within_reach &= copy(cut, state, color, out);
    }
  }
  if (is_safe) {
    finished_ = state.now;
  } else if (!is_within_reach) {
    // Other answers may prove an end that does without the batch.
    found_.reset();
    answers_.clear();
    tail_ = {};
    retries_.clear();
    fetching_patience_ = std::min(2 * fetching_patience_, longest_fetching_patience);
  }
}

bool term_ending::copy(const term_tail::loose_cut& cut, const situation& state,
                       const color_state& color, outbox& out) {
  std::vector<node_id> sources = cut.sources;
  std::erase_if(sources, [&](node_id node) { return state.nodes.up(node) == nullptr; });
  if (!cut.frame && (sources.empty() || state.now - found_.value() > fetching_patience_)) {
    return false;
  }
  if (retry& next = retries_[cut.key]; next.due <= state.now) {
    next = {state.now + next.pause, std::min(2 * next.pause, longest_copy_pause)};
    for (const node_id node :
         cut.frame ? copy_targets(state, color, cut.key.lane.shard) : sources) {
      if (!cut.frame) {
        out.send({node, role_kind::reader}, fetch_of(cut.key));
      } else if (!cut.holders.contains(node)) {
        out.send({node, role_kind::journal}, *cut.frame);
      }
    }
  }
  return true;
}

void term_ending::on(wire::Sealed::Reader answer, node_id node) {
  if (term_id{answer.getTerm()} != term_) {
    return;
  }
  std::erase_if(answers_, [&](const seal_answer& each) { return each.node == node; });
  answers_.push_back(
      {node, disk_id{answer.getDisk()}, answer.getSure(), answer.getTail().getDamaged()});
  tail_.add(answer.getTail(), node);
}

void term_ending::on_fetched(const message& batch) {
  auto* cut = tail_.find(key_of(batch));
  if (cut != nullptr && !cut->frame &&
      batch.as<wire::Batch>().getForm() == wire::Batch::Form::WHOLE) {
    cut->frame = batch;
    retries_.erase(cut->key);
  }
}

void term_ending::on_copied(const frame_key& frame, node_id node) {
  if (auto* cut = tail_.find(frame)) {
    cut->holders.insert(node);
  }
}

reconfiguration term_ending::close(color_state& color) const {
  const placement& placed = *color.live;
  closed_term closed{tail_.end()};
  if (placed.order() == color_order::METALOG) {
    closed.sequencers = disks_of(placed, placed.sequencers);
  }
  for (const placement::shard& shard : placed.shards) {
    std::vector<node_id> whole = shard.replicas;
    for (const auto& each : tail_.loose()) {
      if (raw(each.second.key.lane.shard) == closed.shards.size()) {
        std::erase_if(whole, [&](node_id node) { return !each.second.holders.contains(node); });
      }
    }
    closed.shards.push_back(disks_of(placed, whole));
  }
  color.time = std::max(color.time, tail_.time());
  color.closed.push_back(std::move(closed));
  color.live.reset();
  color.term = after(term_);
  return {.cause = cause_, .seal = *found_ - started_, .copy = *finished_ - *found_};
}

}  // namespace quipu
