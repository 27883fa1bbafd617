#include "actors/queue/replies.hpp"

namespace quipu::queues {
namespace {

std::uint64_t waiting_in(const queue_state& state, const survey& seen, std::size_t lane) {
  const std::uint64_t pushed = seen.lanes.at(lane).tally.taken;
  return pushed - std::min(pushed, state.progress().lanes.at(lane).taken);
}

log_time first_push_in(const queue_state& state, const survey& seen, std::size_t lane) {
  const auto& heads = seen.lanes.at(lane).heads;
  const auto first =
      std::ranges::lower_bound(heads, state.progress().lanes.at(lane).next, {}, &lane_head::seq);
  return first == heads.end() ? log_time::max() : first->time;
}

}  // namespace

message messages_reply(const std::vector<delivery>& given, std::uint32_t shards,
                       const service_context& world) {
  std::size_t bytes = 0;
  for (const delivery& each : given) {
    bytes += bytes_of(*each.message) + each.record.size();
  }
  draft<wire::queue::Messages> reply{bytes};
  reply->setCluster(raw(world.routes().cluster));
  reply->setColor(raw(world.routes().colors.at(world.color()).color));
  reply->setShards(shards);
  write_each(reply->initMessages(given.size()), given, [](auto stored, const delivery& each) {
    const held_message& held = *each.message;
    stored.setId(raw(held.id));
    stored.setPushed(raw(held.pushed));
    stored.setAttempt(held.attempts);
    if (held.phase == phase::leased) {
      stored.setLease(raw(held.lease));
      stored.setLeaseEnd(raw(held.until));
    }
    if (!held.reason.empty()) {
      stored.setReason(as_text(held.reason));
    }
    stored.setRecord(as_data(each.record));
  });
  return reply.done();
}

message reply_of(const memo& outcome) {
  draft<wire::queue::Memo> reply{bytes_of(outcome)};
  write(*reply, outcome);
  return reply.done();
}

message pinned_reply(seqnum pin) {
  draft<wire::queue::Pinned> reply;
  reply->setPin(raw(pin));
  return reply.done();
}

message purged_reply(const receipt& deletion) {
  draft<wire::queue::Purged> reply;
  reply->setSeq(raw(deletion.seq));
  reply->setTime(raw(deletion.time));
  return reply.done();
}

message names_reply(const book_list& found) {
  const std::size_t prefix_bytes = book_of("").size();
  draft<wire::queue::Names> reply{64 + found.books.size() * (limits::name_bytes + 16)};
  auto names = reply->initNames(found.books.size());
  for (capnp::uint index = 0; index < names.size(); ++index) {
    names.set(index, as_text(found.books[index].name.substr(prefix_bytes)));
  }
  reply->setMore(found.more);
  return reply.done();
}

message status_reply(const queue_state& state, const survey& seen, log_time now) {
  status counts{.delayed = state.progress().shelved + waiting_in(state, seen, delayed_lane)};
  log_time oldest = log_time::max();
  for (std::size_t lane = 0; lane < ready_lanes; ++lane) {
    counts.ready += waiting_in(state, seen, lane);
    oldest = std::min(oldest, first_push_in(state, seen, lane));
  }
  for (const auto& [id, held] : state.held()) {
    if (held.phase == phase::resting && held.until > state.time()) {
      ++counts.delayed;
      continue;
    }
    ++(held.phase == phase::resting ? counts.ready : counts.leased);
    oldest = std::min(oldest, held.pushed);
  }
  draft<wire::queue::Status> reply{256};
  reply->setReady(counts.ready);
  reply->setDelayed(counts.delayed);
  reply->setLeased(counts.leased);
  reply->setOldestAge((std::max({now, state.time(), oldest}) - oldest).count());
  write(reply->initSettings(), state.progress().settings);
  return reply.done();
}

}  // namespace quipu::queues
