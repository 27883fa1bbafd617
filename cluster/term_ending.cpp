#include "cluster/term_ending.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration resend_period = 100ms;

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
// it, so answers that are not sure need one more.
bool proves_the_end(const layout& agreed, const placement& placed,
                    const std::vector<seal_answer>& answers) {
  const std::size_t k = placed.sequencers.size() - placed.quorum + 1;
  const auto sure = static_cast<std::size_t>(std::ranges::count_if(answers, &seal_answer::sure));
  const auto is_excused = [&](node_id node) {
    const member* known = agreed.find(node);
    return known->lost && known->disk == placed.find(node)->disk &&
           std::ranges::find(answers, node, &seal_answer::node) == answers.end();
  };
  // With a single copy there is no other disk to ask.
  const bool is_only_disk = placed.sequencers.size() == 1 && answers.size() == 1 &&
                            answers.front().disk == placed.find(answers.front().node)->disk;
  return sure >= k || answers.size() > k || is_only_disk ||
         (answers.size() == k && std::ranges::any_of(placed.sequencers, is_excused));
}

void term_ending::advance(const situation& state, outbox& out) {
  const color_state& color = *state.agreed.find(color_);
  if (!found_ && proves_the_end(state.agreed, *color.live, answers_)) {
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

void term_ending::send_seals(const placement& placed, outbox& out) const {
  draft<wire::Seal> seal{cause_.size()};
  seal->setColor(raw(color_));
  seal->setTerm(raw(term_));
  seal->setCause(as_text(cause_));
  const message sent = seal.done();
  for (const auto& each : placed.members) {
    if (std::ranges::find(answers_, each.node, &seal_answer::node) == answers_.end()) {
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
    answers_.push_back({node, disk_id{answer.getDisk()}, answer.getSure()});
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
  // Only after a disk was declared lost can an index have come further than the answers.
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
