#include "actors/sequencer/sequencer.hpp"

#include <boost/json/value_from.hpp>

#include "messages/disk.capnp.h"
#include "messages/spelling.hpp"

namespace quipu {

void sequencer::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Cut>()) {
    out.send(out.local(role_kind::journal), mail.body);
  } else if (mail.body.is<wire::Synced>()) {
    synced_ = mail.body.as<wire::Synced>().getNumber();
    draft<wire::CutSynced> report;
    report->setNumber(synced_);
    out.send(primary_, report.done());
  } else if (mail.body.is<wire::AskTail>()) {
    draft<wire::Tail> tail;
    tail->setRound(mail.body.as<wire::AskTail>().getRound());
    tail->setCut(tail_);
    out.send(mail.from, tail.done());
  }
}

boost::json::object sequencer::inspect() const {
  return {{"primary", false}, {"synced_cut", synced_}};
}

primary::primary(color_id color, placement placed, log_time start)
    : sequencer{placed.sequencer_at(color, 0)},
      color_{color},
      placed_{std::move(placed)},
      clock_{start},
      ordered_(placed_.shards.size()) {
  for (const auto& shard : placed_.shards) {
    progress_.emplace_back(shard.replicas.size());
  }
}

void primary::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Progress>()) {
    on(mail.body.as<wire::Progress>(), mail.from);
  } else if (mail.body.is<wire::CutSynced>()) {
    on(mail.body.as<wire::CutSynced>(), out);
  } else if (mail.body.is<wire::Clock>()) {
    clock_.set(mail.body.as<wire::Clock>());
  } else {
    sequencer::receive(mail, out);
  }
}

void primary::on(wire::Progress::Reader report, const address& replica) {
  const auto& replicas = placed_.shards.at(replica.index).replicas;
  auto& synced =
      progress_[replica.index].at(std::ranges::find(replicas, replica.node) - replicas.begin());
  synced = std::max(synced, report.getSynced());
}

void primary::on(wire::CutSynced::Reader report, outbox& out) {
  if (report.getNumber() != proposed_ || ++copies_ != placed_.quorum) {
    return;
  }
  tail_ = proposed_;
  draft<wire::Committed> news{cut_.size()};
  news->setCut(cut_.as<wire::Cut>());
  const message committed = news.done();
  for (const node_id follower : placed_.followers) {
    out.send({follower, role_kind::engine, color_}, committed);
  }
}

// One cut at a time: what arrives meanwhile makes the next one bigger, and any copy of a cut proves
// that all before it are committed, which is what lets a seal ask only for the last.
void primary::idle(outbox& out) {
  if (tail_ != proposed_) {
    return;
  }
  if (auto progress = common_progress(); progress != ordered_) {
    propose_cut(std::move(progress), out);
  }
}

std::vector<std::uint32_t> primary::common_progress() const {
  std::vector<std::uint32_t> common;
  common.reserve(progress_.size());
  for (const auto& replicas : progress_) {
    common.push_back(std::ranges::min(replicas));
  }
  return common;
}

void primary::propose_cut(std::vector<std::uint32_t> progress, outbox& out) {
  ordered_ = std::move(progress);
  const log_time time = clock_.stamp(out.now, 1);
  copies_ = 0;
  draft<wire::Cut> cut{ordered_.size() * sizeof(std::uint32_t)};
  cut->setColor(raw(color_));
  cut->setTerm(raw(placed_.term));
  cut->setNumber(++proposed_);
  cut->setTime(raw(time));
  fill(cut->initProgress(ordered_.size()), ordered_);
  cut_ = cut.done();
  for (std::size_t index = 0; index < placed_.sequencers.size(); ++index) {
    out.send(placed_.sequencer_at(color_, index), cut_);
  }
}

boost::json::object primary::inspect() const {
  auto state = sequencer::inspect();
  state["primary"] = true;
  state["committed_cut"] = tail_;
  state["time"] = format_time(clock_.last());
  state["ordered_batches"] = boost::json::value_from(ordered_);
  return state;
}

}  // namespace quipu
