#include "actors/engine/batcher.hpp"

#include "actors/tree/merged_requests.hpp"
#include "messages/failure.hpp"

namespace quipu {
namespace {

constexpr std::size_t queue_bytes = 96_MiB;
/// What a waiting submission takes besides its bytes.
constexpr std::size_t submission_overhead = 512;
constexpr std::size_t shard_credit_bytes = 4_MiB;
/// A batch that is not full waits while this many are in flight: load, not a timer, makes it grow.
constexpr std::size_t small_batches_in_flight = 4;
/// The supervisors end a term long before this. What is left above it is room for all in flight.
constexpr std::uint32_t last_safe_counter = 0xe000'0000;
constexpr std::size_t batch_records_limit = std::numeric_limits<std::uint16_t>::max();

void turn_away(const address& client, const error& why, outbox& out) {
  if (is_client(client.kind)) {
    out.send(client, reset_for(why));
  }
}

}  // namespace

void batcher::submit(const envelope& mail, outbox& out) {
  if (bytes_ > queue_bytes) {
    turn_away(mail.from, {error_code::overloaded, "the engine's queue is full: slow down"}, out);
    return;
  }
  bytes_ += mail.body.size() + submission_overhead;
  arrived_.push_back({mail.from, mail.body});
}

// The client sends them again, so ordering these as well would only add to the load.
void batcher::hang_up(const address& client) {
  const auto drop = [&](std::deque<submission>& queue) {
    std::size_t dropped = 0;
    const std::size_t count = std::erase_if(queue, [&](const submission& each) {
      dropped += each.client == client ? each.body.size() : 0;
      return each.client == client;
    });
    bytes_ -= dropped + count * submission_overhead;
    return dropped;
  };
  drop(arrived_);
  for (shard& own : shards_) {
    own.waiting_bytes -= drop(own.waiting);
  }
}

std::vector<message> batcher::send_batches(const mark& at, outbox& out) {
  std::vector<message> sent;
  if (!view_.running() || view_.term != at.term || at.counter > last_safe_counter) {
    return sent;
  }
  if (shards_.empty()) {
    open_shards(out);
  }
  deal_arrivals();
  if (view_.live->order() == color_order::TREE) {
    request_cuts(out);
    return sent;
  }
  for (shard& own : shards_) {
    while (may_send(own)) {
      sent.push_back(replicate(pack(own, {}, out.now), own.id, out));
    }
  }
  return sent;
}

void batcher::deal_arrivals() {
  for (; !arrived_.empty(); arrived_.pop_front()) {
    // One writer keeps to one shard, which keeps its entries in order.
    const std::uint64_t writer = arrived_.front().body.as<wire::Submission>().getWriter();
    shard& own = shards_[writer % shards_.size()];
    own.waiting_bytes += arrived_.front().body.size();
    own.waiting.push_back(std::move(arrived_.front()));
  }
}

void batcher::request_cuts(outbox& out) {
  const std::size_t earlier = awaiting_cuts_.size();
  for (std::size_t place = 0; place < shards_.size(); ++place) {
    for (; may_send(shards_[place]); ++shards_[place].promised) {
      awaiting_cuts_.push_back(place);
    }
  }
  if (const std::size_t count = awaiting_cuts_.size() - earlier; count != 0) {
    const std::uint32_t leaf = view_.live->shards[raw(shards_.front().id)].leaf;
    out.send(view_.live->tree_node_at(color_, leaf), ask_for_cuts(count));
  }
}

// A batch may take entries that came after its cut was issued: no later cut can be applied, and so
// no later entry be answered, before this one is durable.
std::vector<message> batcher::on(wire::Cuts::Reader granted, const address& leaf, const mark& at,
                                 outbox& out) {
  std::vector<message> sent;
  if (!view_.running() || leaf.term != view_.term) {
    return sent;
  }
  deal_arrivals();
  for (std::uint32_t step = 0; step < granted.getCount(); ++step) {
    ensure(!awaiting_cuts_.empty(), "an engine is given the cuts that it asked for");
    shard& own = shards_[awaiting_cuts_.front()];
    awaiting_cuts_.pop_front();
    --own.promised;
    const own_cut cut{granted.getFirst() + step, log_time_at(granted.getTime() + step), at};
    sent.push_back(replicate(pack(own, cut, out.now), own.id, out));
  }
  return sent;
}

void batcher::open_shards(outbox& out) {
  for (std::size_t index = 0; index < view_.live->shards.size(); ++index) {
    if (view_.live->shards[index].engine == out.self.node) {
      shards_.push_back({.id = static_cast<shard_id>(index)});
    }
  }
  if (shards_.empty()) {
    for (const submission& each : std::exchange(arrived_, {})) {
      turn_away(each.client, {error_code::unavailable, "writes have moved to another engine"}, out);
    }
    bytes_ = 0;
  }
}

bool batcher::may_send(const shard& own) const {
  const std::size_t batches = own.in_flight.size() + own.promised;
  const std::size_t promised_bytes = own.promised * batch_bytes_;
  return own.waiting.size() > own.promised && own.waiting_bytes > promised_bytes &&
         batches < shard_window && own.in_flight_bytes + promised_bytes < shard_credit_bytes &&
         (batches < small_batches_in_flight || own.waiting_bytes - promised_bytes >= batch_bytes_);
}

message batcher::pack(shard& own, const std::optional<own_cut>& cut, instant now) {
  sent_batch& next = own.in_flight.emplace_back(sent_batch{.sent = now});
  for (std::size_t records = 0; !own.waiting.empty() && next.bytes < batch_bytes_;
       own.waiting.pop_front()) {
    records += own.waiting.front().body.as<wire::Submission>().getRecords().size();
    if (records > batch_records_limit) {
      break;
    }
    next.bytes += own.waiting.front().body.size();
    next.parts.push_back(std::move(own.waiting.front()));
  }
  own.waiting_bytes -= next.bytes;
  own.in_flight_bytes += next.bytes;
  metrics_.batch_bytes.Increment(static_cast<double>(next.bytes));

  draft<wire::Batch> batch{next.bytes + view_.live->shards.size() * sizeof(std::uint32_t)};
  batch->setColor(raw(color_));
  batch->setTerm(raw(view_.term));
  batch->setShard(raw(own.id));
  batch->setNumber(++own.last_number);
  if (cut) {
    batch->setCut(cut->number);
    batch->setTime(raw(cut->time));
    batch->setCommitted(cut->applied.cut);
    fill(batch->initApplied(cut->applied.progress.size()), cut->applied.progress);
  }
  auto parts = batch->initSubmissions(next.parts.size());
  for (capnp::uint index = 0; index < parts.size(); ++index) {
    parts.setWithCaveats(index, next.parts[index].body.as<wire::Submission>());
  }
  return batch.done();
}

message batcher::replicate(message batch, shard_id id, outbox& out) const {
  const auto& replicas = view_.live->shards[raw(id)].replicas;
  for (const node_id node : replicas) {
    out.send({node, role_kind::replica, color_, view_.term, raw(id)}, batch);
  }
  std::optional<message> head;
  for (const node_id node : view_.live->followers) {
    if (node != out.self.node && !contains(replicas, node) && view_.reaches(node)) {
      head = head ? head : head_of(batch.as<wire::Batch>());
      out.send({node, role_kind::engine, color_}, *head);
    }
  }
  return batch;
}

void batcher::on_applied(const hearing& heard, seqnum position, outbox& out) {
  const frame_key key = key_of(heard.batch);
  const auto own = std::ranges::find(shards_, key.lane.shard, &shard::id);
  if (own == shards_.end()) {
    return;
  }
  ensure(!own->in_flight.empty() && key.number + own->in_flight.size() == own->last_number + 1,
         "a shard has one writer");
  const sent_batch& done = own->in_flight.front();
  auto verdicts = std::span{heard.outcomes};
  for (const submission& part : done.parts) {
    const auto sent = part.body.as<wire::Submission>();
    const auto own_verdicts = verdicts.first(sent.getEntries().size());
    verdicts = verdicts.subspan(own_verdicts.size());
    bytes_ -= part.body.size() + submission_overhead;
    if (is_client(part.client.kind)) {
      draft<wire::Outcomes> reply{own_verdicts.size_bytes()};
      reply->setWriter(sent.getWriter());
      reply->setFirstCounter(sent.getFirstCounter());
      reply->setPosition(raw(position));
      write_each(reply->initOutcomes(own_verdicts.size()), own_verdicts,
                 [](auto stored, const outcome& each) { write(stored, each); });
      out.send(part.client, reply.done());
    }
  }
  metrics_.append_seconds.Observe(std::chrono::duration<double>{out.now - done.sent}.count());
  own->in_flight_bytes -= done.bytes;
  own->in_flight.pop_front();
}

void batcher::on_term_ended() {
  std::deque<submission> again;
  for (shard& own : std::exchange(shards_, {})) {
    for (sent_batch& unordered : own.in_flight) {
      std::ranges::move(unordered.parts, std::back_inserter(again));
    }
    std::ranges::move(own.waiting, std::back_inserter(again));
  }
  std::ranges::move(arrived_, std::back_inserter(again));
  arrived_ = std::move(again);
  awaiting_cuts_.clear();
}

}  // namespace quipu
