#include "actors/engine/tail_check.hpp"

namespace quipu {

using namespace std::chrono_literals;

constexpr duration round_patience = 500ms;

void tail_check::ask(outbox& out) {
  if (asked_ && (asked_->term != view_.term || asked_->deadline <= out.now)) {
    waiting_.insert(waiting_.begin(), asked_->reads.begin(), asked_->reads.end());
    wants_round_ = true;
    asked_.reset();
  }
  if (asked_ || !view_.live || !busy()) {
    return;
  }
  wants_round_ = false;
  asked_ = round{view_.term, std::exchange(waiting_, {}), out.now + round_patience};
  draft<wire::AskTail> question;
  question->setRound(++round_);
  const message sent = question.done();
  for (std::size_t index = 0; index < view_.live->sequencers.size(); ++index) {
    out.send(view_.live->sequencer_at(color_, index), sent);
  }
}

std::optional<std::uint32_t> tail_check::on(wire::Tail::Reader answer, const address& sequencer) {
  if (!asked_ || answer.getRound() != round_ || asked_->term != view_.term) {
    return std::nullopt;
  }
  if (sequencer.node == view_.live->sequencers.front()) {
    asked_->tail = answer.getCut();
  }
  if (++asked_->answers < view_.live->quorum || !asked_->tail) {
    return std::nullopt;
  }
  ever_answered_ = true;
  confirmed_.push_back(*std::exchange(asked_, std::nullopt));
  return confirmed_.back().tail;
}

std::vector<read_id> tail_check::take_passed(const mark& at) {
  std::vector<read_id> passed;
  while (!confirmed_.empty() &&
         at.covers({{color_, confirmed_.front().term, metalog_shard}, *confirmed_.front().tail})) {
    passed.insert(passed.end(), confirmed_.front().reads.begin(), confirmed_.front().reads.end());
    confirmed_.pop_front();
  }
  return passed;
}

}  // namespace quipu
