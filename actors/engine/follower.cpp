#include "actors/engine/follower.hpp"

#include "messages/limits.hpp"

namespace quipu {
namespace {

constexpr std::size_t waiting_bytes = 48_MiB;
/// What a waiting frame takes besides its bytes.
constexpr std::size_t frame_overhead = 512;
constexpr std::uint32_t frames_per_fetch = 256;

}  // namespace

follower::follower(color_id color, mark at, const color_view& view, judge& judging,
                   fetcher& fetching)
    : color_{color}, view_{view}, judge_{judging}, fetcher_{fetching}, at_{std::move(at)} {}

// An engine keeps its own, so that in tree order some engine can always commit the next cut.
void follower::offer(const message& frame, origin from) {
  const frame_key key = key_of(frame);
  const bool is_batch = frame.is<wire::Batch>();
  if (const auto cut =
          is_batch && key.lane.term >= at_.term ? cut_of(frame.as<wire::Batch>()) : std::nullopt) {
    expect(key.lane.term, cut->as<wire::Cut>().getNumber());
    offer(*cut, from);
  }
  // Frames that were fetched for readers count as asked for too, so only the next one is exempt.
  const bool is_next = key.lane.term == at_.term && at_.covers({key.lane, key.number - 1});
  const bool is_crowded =
      from != origin::own && frame_bytes_ > waiting_bytes * (from == origin::fetched ? 2 : 1);
  if (at_.covers(key) || (is_crowded && !is_next) ||
      (is_batch && frame.as<wire::Batch>().getForm() == wire::Batch::Form::THINNED)) {
    return;
  }
  if (frames_.emplace(key, frame).second) {
    frame_bytes_ += frame.size() + frame_overhead;
    if (is_batch) {
      judge_.prepare(frame.as<wire::Batch>());
    }
  }
}

void follower::commit(term_id term, std::uint32_t cut) {
  committed_ = std::max(committed_, std::pair{term, cut});
}

void follower::note_durable(term_id term, shard_id shard, std::uint32_t batch) {
  if (term > durable_term_) {
    durable_term_ = term;
    durable_.clear();
  }
  if (term == durable_term_) {
    durable_[shard] = std::max(durable_[shard], batch);
  }
}

bool follower::awaits_commit() const {
  const auto is_ahead = [&](const auto& each) { return each.second > at_.progress_of(each.first); };
  return at_.term == view_.term && at_.cut >= last_committed() &&
         (issued_ > std::pair{at_.term, at_.cut} ||
          (durable_term_ == at_.term && std::ranges::any_of(durable_, is_ahead)));
}

bool follower::is_next_committed() {
  if (at_.cut >= last_committed() && durable_term_ == at_.term) {
    if (const auto next = frames_.find({{color_, at_.term, metalog_shard}, at_.cut + 1});
        next != frames_.end()) {
      const auto cut = next->second.as<wire::Cut>();
      if (durable_[shard_id{cut.getShard()}] >= cut.getBatch()) {
        commit(at_.term, cut.getNumber());
      }
    }
  }
  return at_.cut < last_committed();
}

std::uint32_t follower::last_committed() const {
  return view_.end_of(at_.term).value_or(committed_.first == at_.term ? committed_.second : 0);
}

follower::event follower::step(outbox& out) {
  if (std::exchange(heard_, false)) {
    hearing_.reset();
  }
  if (!within_cut_ && !is_next_committed()) {
    return view_.end_of(at_.term) ? finish_term() : event::waiting;
  }
  const frame_key next{{color_, at_.term, metalog_shard}, at_.cut + 1};
  const message* cut = frame(next, last_committed(), out);
  if (cut == nullptr) {
    return event::waiting;
  }
  const event happened = step_through(cut->as<wire::Cut>(), out);
  if (happened == event::cut_applied) {
    forget(next);
  }
  return happened;
}

follower::event follower::step_through(wire::Cut::Reader cut, outbox& out) {
  const std::size_t shards = cut.hasProgress() ? cut.getProgress().size() : cut.getShard() + 1U;
  at_.progress.resize(std::max(at_.progress.size(), shards));
  for (std::uint16_t shard = cut.getShard(); shard < shards; ++shard) {
    if (at_.progress[shard] >= ordered_through(cut, shard_id{shard})) {
      continue;
    }
    const frame_key key{{color_, at_.term, shard_id{shard}}, at_.progress[shard] + 1};
    if (!hearing_) {
      const bool is_here = frames_.contains(key);
      const message* batch =
          frame(key, is_here ? key.number : furthest_ordered(key.lane.shard), out);
      if (batch == nullptr) {
        return event::waiting;
      }
      hearing_ = hearing{*batch, log_time_at(cut.getTime())};
    }
    within_cut_ = true;
    if (!judge_.proceed(*hearing_, at_)) {
      return event::waiting;
    }
    // Positions tell indexes apart, so even a batch that has nothing but its cut takes a seqnum.
    at_.counter += hearing_->outcomes.empty() ? 1 : 0;
    note_proven(hearing_->batch.as<wire::Batch>());
    forget(key);
    ++at_.progress[shard];
    heard_ = true;
    return event::batch_applied;
  }
  ++at_.cut;
  at_.time = log_time_at(cut.getTime());
  within_cut_ = false;
  return event::cut_applied;
}

void follower::note_proven(wire::Batch::Reader batch) {
  const auto applied = batch.getApplied();
  at_.proven.resize(std::max<std::size_t>(at_.proven.size(), applied.size()));
  for (capnp::uint shard = 0; shard < applied.size(); ++shard) {
    at_.proven[shard] = std::max(at_.proven[shard], applied[shard]);
  }
}

follower::event follower::finish_term() {
  if (has_diverged()) {
    return event::waiting;
  }
  at_ = mark{.term = after(at_.term), .time = at_.time};
  while (!frames_.empty() && frames_.begin()->first.lane.term < at_.term) {
    forget(frames_.begin()->first);
  }
  return event::term_ended;
}

const message* follower::frame(const frame_key& key, std::uint32_t through, outbox& out) {
  if (const auto found = frames_.find(key); found != frames_.end()) {
    if (missing_ == key) {
      missing_.reset();
    }
    return &found->second;
  }
  if (!paused_ || missing_ != key) {
    const std::uint32_t count = std::max(through, key.number) - key.number + 1;
    fetcher_.fetch(key, std::min(count, frames_per_fetch), true, out);
  }
  return nullptr;
}

/// By the committed cuts that are here, from the next one on, which orders one of its batches.
std::uint32_t follower::furthest_ordered(shard_id shard) const {
  const lane cuts{color_, at_.term, metalog_shard};
  const std::uint32_t last = std::clamp(last_committed(), at_.cut + 1, at_.cut + frames_per_fetch);
  std::uint32_t furthest = 0;
  for (auto each = frames_.upper_bound({cuts, last}); furthest == 0;) {
    furthest = ordered_through((--each)->second.as<wire::Cut>(), shard);
  }
  return furthest;
}

void follower::forget(const frame_key& key) {
  const auto found = frames_.find(key);
  frame_bytes_ -= found->second.size() + frame_overhead;
  frames_.erase(found);
}

void follower::give_up(const frame_key& frame) {
  if (!at_.covers(frame) && !frames_.contains(frame)) {
    missing_ = frame;
    paused_ = true;
  }
}

std::uint64_t follower::lag() const {
  std::uint64_t cuts = committed_.first >= std::max(view_.term, at_.term) ? committed_.second : 0;
  // Of the cuts that an owner has issued, only those that are in flight can be uncommitted.
  if (view_.live && issued_.first == view_.term) {
    const std::uint64_t in_flight = shard_window * view_.live->shards.size();
    cuts = std::max(cuts + in_flight, std::uint64_t{issued_.second}) - in_flight;
  }
  for (term_id term = at_.term; view_.end_of(term); term = after(term)) {
    cuts += *view_.end_of(term);
  }
  return cuts - std::min<std::uint64_t>(cuts, at_.cut);
}

}  // namespace quipu
