#include "cluster/term_ending.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration resend_period = 100ms;
constexpr duration opening_patience = 10s;

std::vector<disk_id> disks_of(const placement& placed, const std::vector<node_id>& group) {
  std::vector<disk_id> disks;
  disks.reserve(group.size());
  for (const node_id node : group) {
    disks.push_back(placed.find(node)->disk);
  }
  return disks;
}

}  // namespace

// Any k sequencers include one of each quorum. One disk may have forgotten a cut without knowing
// it, so answers that are not sure need one more. Of those that know of damage, only one is that
// disk.
end_proof proof_of_end(const layout& agreed, const placement& placed,
                       const std::vector<seal_answer>& answers) {
  const std::size_t k = placed.sequencers.size() - placed.quorum + 1;
  const auto sure = static_cast<std::size_t>(std::ranges::count_if(answers, &seal_answer::sure));
  const auto damaged =
      static_cast<std::size_t>(std::ranges::count_if(answers, &seal_answer::damaged));
  const std::size_t whole = answers.size() - damaged;
  if (sure >= k || (answers.size() > k && whole >= k)) {
    return end_proof::certain;
  }
  const auto is_excused = [&](node_id node) {
    const member* known = agreed.find(node);
    return known->lost && known->disk == placed.find(node)->disk &&
           std::ranges::find(answers, node, &seal_answer::node) == answers.end();
  };
  const bool is_only_disk = placed.sequencers.size() == 1 && whole == 1 &&
                            answers.front().disk == placed.find(answers.front().node)->disk;
  return is_only_disk || (answers.size() >= k && std::ranges::any_of(placed.sequencers, is_excused))
             ? end_proof::best_possible
             : end_proof::none;
}

void term_ending::advance(const situation& state, outbox& out) {
  const color_state& color = *state.agreed.find(color_);
  if (!found_ && has_found_end(state, color)) {
    found_ = state.now;
    resend_at_ = state.now;
  }
  // Every cut before the last is committed, or the last would not have been proposed.
  if (found_ && !finished_ &&
      (!last_ || holders_.size() >= std::min(color.config.min_copies, color.live->quorum))) {
    finished_ = state.now;
  }
  if (finished_ || state.now < resend_at_) {
    return;
  }
  resend_at_ = state.now + resend_period;
  found_ ? send_copies(state, out) : send_seals(*color.live, out);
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

void term_ending::send_seals(const placement& placed, outbox& out) const {
  draft<wire::Seal> seal{cause_.size()};
  seal->setColor(raw(color_));
  seal->setTerm(raw(term_));
  seal->setCause(as_text(cause_));
  const message sent = seal.done();
  for (const auto& each : placed.members) {
    // A damaged cut may have been mended since.
    const auto answer = std::ranges::find(answers_, each.node, &seal_answer::node);
    if (answer == answers_.end() || answer->damaged) {
      out.send({each.node, role_kind::supervisor}, sent);
    }
  }
}

void term_ending::send_copies(const situation& state, outbox& out) const {
  for (const member& node : state.agreed.members) {
    const report* said = state.nodes.up(node.id);
    if (said != nullptr && said->can_write() && !holders_.contains(node.id)) {
      out.send({node.id, role_kind::journal}, *last_);
    }
  }
}

void term_ending::on(wire::Sealed::Reader answer, node_id node) {
  if (term_id{answer.getTerm()} != term_) {
    return;
  }
  const std::uint32_t number = answer.hasLast() ? answer.getLast().getNumber() : 0;
  if (!found_) {
    std::erase_if(answers_, [&](const seal_answer& each) { return each.node == node; });
    answers_.push_back({node, disk_id{answer.getDisk()}, answer.getSure(), answer.getDamaged()});
    if (number > last_number()) {
      last_ = copy_of(answer.getLast());
      holders_.clear();
    }
  }
  if (number == last_number()) {
    holders_.insert(node);
  }
}

void term_ending::on_copied(const frame_key& cut, node_id node) {
  if (cut.lane.term == term_ && cut.number == last_number()) {
    holders_.insert(node);
  }
}

reconfiguration term_ending::close(const situation& state, color_state& color) const {
  closed_term closed{last_number(), disks_of(*color.live, color.live->sequencers)};
  for (const auto& shard : color.live->shards) {
    closed.shards.push_back(disks_of(*color.live, shard.replicas));
  }
  if (last_) {
    color.time = log_time_at(last_->as<wire::Cut>().getTime());
  }
  // An index can have come further than the answers only if they were not certain.
  for (const member& node : state.agreed.members) {
    const engine_status* engine = state.engine_on(node.id, color_);
    if (engine != nullptr && engine->saved.term == term_ && engine->saved.cut > closed.last_cut) {
      closed.last_cut = engine->saved.cut;
      color.time = engine->saved.time;
    }
  }
  color.closed.push_back(std::move(closed));
  color.live.reset();
  color.term = after(term_);
  return {.cause = cause_, .seal = *found_ - started_, .copy = *finished_ - *found_};
}

}  // namespace quipu
