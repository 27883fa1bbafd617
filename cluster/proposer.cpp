#include "cluster/proposer.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

// Both grow with each setback, so that slow disks and rivals are outlasted.
constexpr duration phase_patience = 250ms;
constexpr duration rival_pause = 10ms;
constexpr unsigned most_setbacks = 5;
/// From then on, each phase that runs out of time doubles the patience, up to this many times.
constexpr unsigned most_patience_doublings = 4;

}  // namespace

void proposer::prepare(outbox& out) {
  if (phase_ == phase::prepared || out.now < patience_) {
    return;
  }
  if (phase_ != phase::idle) {
    doublings_ = std::min(doublings_ + setbacks_ / most_setbacks, most_patience_doublings);
    setbacks_ = std::min(setbacks_ + 1, most_setbacks);
  }
  ballot_ = {++highest_round_, boot_};
  value_ballot_ = {};
  value_.reset();
  draft<wire::Prepare> request;
  request->setVersion(agreed_.version);
  write(request->initBallot(), ballot_);
  begin(phase::preparing, request.done(), out);
}

void proposer::propose(const message& value, outbox& out) {
  value_ = value;
  draft<wire::Accept> request{value.size()};
  request->setVersion(agreed_.version);
  write(request->initBallot(), ballot_);
  request->setValue(value.as<wire::Layout>());
  begin(phase::accepting, request.done(), out);
}

void proposer::begin(phase next, const message& request, outbox& out) {
  phase_ = next;
  votes_.clear();
  patience_ = out.now + phase_patience * ((setbacks_ + 1) << doublings_);
  for (const voter& seat : agreed_.voters) {
    out.send({seat.node, role_kind::supervisor}, request);
  }
}

std::optional<message> proposer::on(wire::Vote::Reader vote, node_id voter, outbox& out) {
  const ballot promised = ballot_from(vote.getPromised());
  const ballot accepted = ballot_from(vote.getAccepted());
  if (vote.getVersion() != agreed_.version || phase_ == phase::idle || promised < ballot_) {
    return std::nullopt;
  }
  if (promised > ballot_) {
    highest_round_ = std::max(highest_round_, promised.round);
    phase_ = phase::idle;
    const duration pause = rival_pause * (1U << setbacks_);
    setbacks_ = std::min(setbacks_ + 1, most_setbacks);
    patience_ = out.now + pause + duration{random_() % pause.count()};
    out.wake_at(patience_);
    return std::nullopt;
  }
  if (phase_ == phase::preparing && vote.hasValue() && accepted > value_ballot_) {
    value_ballot_ = accepted;
    value_ = copy_of(vote.getValue());
  }
  if (phase_ == phase::preparing || (phase_ == phase::accepting && accepted == ballot_)) {
    votes_.insert(voter);
  }
  if (phase_ == phase::prepared || votes_.size() < agreed_.majority()) {
    return std::nullopt;
  }
  if (phase_ == phase::accepting) {
    return value_;
  }
  phase_ = phase::prepared;
  if (value_) {
    propose(message{*value_}, out);
  }
  return std::nullopt;
}

void proposer::reset() {
  phase_ = phase::idle;
  patience_ = {};
  setbacks_ = doublings_ = 0;
}

}  // namespace quipu
