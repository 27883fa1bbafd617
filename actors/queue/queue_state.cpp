#include "actors/queue/queue_state.hpp"

namespace quipu::queues {
namespace {

/// A finished message of this size weighs as much as one more record.
constexpr std::size_t weight_bytes = 8_KiB;

}  // namespace

log_time first_after(const timeline& line, log_time time) {
  const auto found = line.upper_bound({time, max_seqnum});
  return found == line.end() ? log_time::max() : found->first;
}

log_time first_of(const timeline& line) {
  return line.empty() ? log_time::max() : line.begin()->first;
}

void queue_state::replay(const record& next) {
  const auto decided = step_in(next.data);
  if (!decided) {
    pass(next.seq);
    return;
  }
  // The steps between have been trimmed, which ends where a snapshot begins, or purged.
  if (decided->previous != last_) {
    *this = {};
  }
  apply(*decided, next.seq, next.time);
}

void queue_state::apply(const step& decided, seqnum seq, log_time time) {
  pass(seq);
  time_ = time;
  forgotten_ = std::max(forgotten_, decided.forgotten);
  move_to(decided.progress);
  for (const change& each : decided.changes) {
    hold(each.ordered_at(seq, time));
  }
  for (const seqnum id : decided.finished) {
    finish(id);
  }
  for (const memo& each : decided.memos) {
    remember(each);
  }
  weight_ += 1 + decided.changes.size() + decided.finished.size();
  if (decided.ends_snapshot) {
    snapshot_ = decided.snapshot == no_seqnum ? seq : decided.snapshot;
    weight_ = 0;
    litter_.clear();
  }
}

void queue_state::pass(seqnum seq) {
  first_ = first_ == no_seqnum ? seq : first_;
  last_ = seq;
}

void queue_state::move_to(const queues::progress& reached) {
  for (std::size_t lane = 0; lane < all_lanes; ++lane) {
    if (reached.lanes.at(lane) != progress_.lanes.at(lane)) {
      litter_.insert({stream::kind::lane, lane});
    }
  }
  if (reached.shelf_next != progress_.shelf_next) {
    litter_.insert({stream::kind::shelf, reached.shelf});
  }
  progress_ = reached;
}

timeline& queue_state::line_of(const held_message& held) {
  if (held.phase == phase::resting) {
    return held.attempts == 0 ? delayed_ : retries_;
  }
  return held.phase == phase::leased ? leases_ : doomed_;
}

void queue_state::hold(held_message held) {
  const auto [slot, is_new] = held_.try_emplace(held.id);
  if (!is_new) {
    unindex(slot->second);
  }
  index(held);
  slot->second = std::move(held);
}

void queue_state::index(const held_message& held) {
  line_of(held).emplace(held.until, held.id);
  if (held.stream.of != stream::kind::kept) {
    lodgers_.emplace(held.since, held.id);
  }
  if (held.token != 0) {
    by_token_.emplace(held.token, held.id);
  }
}

void queue_state::unindex(const held_message& held) {
  line_of(held).erase({held.until, held.id});
  lodgers_.erase({held.since, held.id});
  by_token_.erase({held.token, held.id});
  litter_.insert(held.stream);
  if (held.pin != no_seqnum) {
    litter_.insert({stream::kind::pin, raw(held.id)});
  }
}

void queue_state::finish(seqnum id) {
  if (const auto found = held_.find(id); found != held_.end()) {
    weight_ += found->second.bytes / weight_bytes;
    unindex(found->second);
    held_.erase(found);
  }
}

void queue_state::remember(const memo& outcome) {
  if (!memo_numbers_.try_emplace(outcome.token, memos_forgotten_ + memos_.size()).second) {
    return;
  }
  memos_.push_back(outcome);
  if (memos_.size() > most_memos) {
    forgotten_ = std::max(forgotten_, memos_.front().made);
    memo_numbers_.erase(memos_.front().token);
    memos_.pop_front();
    ++memos_forgotten_;
  }
}

const held_message* queue_state::find(seqnum id) const {
  const auto found = held_.find(id);
  return found == held_.end() ? nullptr : &found->second;
}

const held_message* queue_state::holder_of(const lease_receipt& receipt) const {
  const held_message* held = find(receipt.id);
  return held != nullptr && held->phase == phase::leased && held->lease == receipt.lease ? held
                                                                                         : nullptr;
}

std::vector<held_message> queue_state::leased_by(std::uint64_t token) const {
  std::vector<held_message> found;
  for (auto each = by_token_.lower_bound({token, no_seqnum});
       each != by_token_.end() && each->first == token; ++each) {
    found.push_back(held_.at(each->second));
  }
  return found;
}

const memo* queue_state::memo_of(std::uint64_t token) const {
  const auto found = memo_numbers_.find(token);
  return found == memo_numbers_.end() ? nullptr : &memos_.at(found->second - memos_forgotten_);
}

}  // namespace quipu::queues
