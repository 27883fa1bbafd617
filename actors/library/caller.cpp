#include "actors/library/caller.hpp"

#include <span>

#include "messages/failure.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

constexpr std::size_t replies_bytes = 128_KiB;
/// Calls that started with credit may finish without. Past this, their replies are not kept.
constexpr std::size_t most_owed_bytes = 6 * limits::page_credit_bytes;

consistency level_of(wire::Calls::Call::Reader call, cluster_id cluster, color_id color) {
  switch (call.getLevel()) {
  case wire::Level::TICKET:
    return ticket{cluster, color, seqnum{call.getPosition()}};
  case wire::Level::STALE:
    return stale{};
  default:
    return latest{};
  }
}

}  // namespace

void incoming_call::answer(result<message> reply) const {
  if (const auto from = from_.lock()) {
    from->answer(id_, std::move(reply));
  }
}

bool incoming_call::is_open() const {
  const auto from = from_.lock();
  return from && from->open_.contains(id_);
}

std::size_t caller::reply::bytes() const {
  return 64 + (body ? body->size() : body.error().message.size());
}

bool caller::add(const message& calls, cluster_id cluster, color_id color, instant now) {
  for (const auto each : calls.as<wire::Calls>().getCalls()) {
    auto request = message::checked(each.getType(), buffer::copy_of(view_of(each.getRequest())));
    // A session gives up on calls that are still open here, so it is allowed some more.
    if (!request || open_.size() >= 2 * limits::open_queries ||
        open_bytes_ > 2 * limits::open_call_bytes || open_.contains(each.getId())) {
      return false;
    }
    incoming_call& call = open_[each.getId()];
    call.request = std::move(*request);
    call.consistency = level_of(each, cluster, color);
    call.wait_until = now + std::min<duration>(std::chrono::milliseconds{each.getWaitMillis()},
                                               limits::read_wait);
    call.from_ = weak_from_this();
    call.id_ = each.getId();
    open_bytes_ += call.request.size();
    unstarted_.push_back(call.id_);
  }
  return true;
}

void caller::start_calls(service& server) {
  while (!unstarted_.empty() && owed_bytes_ + unsent_bytes_ < limits::page_credit_bytes) {
    const auto next = open_.find(unstarted_.front());
    unstarted_.pop_front();
    if (next == open_.end()) {
      continue;
    }
    const incoming_call call = next->second;
    try {
      server.take(call);
    } catch (const kj::Exception& malformed) {
      call.answer(fail(error_code::invalid,
                       std::string{"malformed request: "} + malformed.getDescription().cStr()));
    }
  }
}

void caller::answer(std::uint64_t id, result<message> body) {
  const auto call = open_.find(id);
  if (call == open_.end()) {
    return;
  }
  if (owed_bytes_ + unsent_bytes_ > most_owed_bytes && body && body->size() > replies_bytes / 32) {
    unstarted_.push_back(id);
    return;
  }
  ensure(!body || body->size() <= limits::call_bytes, "a reply fits in a message");
  open_bytes_ -= call->second.request.size();
  open_.erase(call);
  unsent_bytes_ += unsent_.emplace_back(reply{id, std::move(body)}).bytes();
  if (unsent_.size() == 1) {
    on_answer_();
  }
}

void caller::flush(seqnum position, outbox& out) {
  for (std::span<const reply> rest{unsent_}; !rest.empty();) {
    std::size_t count = 0;
    std::size_t bytes = 0;
    while (count < rest.size() && bytes < replies_bytes) {
      bytes += rest[count++].bytes();
    }
    draft<wire::Replies> replies{bytes};
    replies->setLibrary(raw(called_));
    replies->setPosition(raw(position));
    write_each(replies->initReplies(count), rest.first(count), [](auto stored, const reply& each) {
      stored.setId(each.id);
      if (each.body) {
        stored.setType(each.body->type());
        stored.setBody(as_data(each.body->bytes().view()));
      } else {
        write(stored.initFailure(), each.body.error());
      }
    });
    const message sent = replies.done();
    owed_bytes_ += sent.size();
    out.send(client_, sent);
    rest = rest.subspan(count);
  }
  unsent_.clear();
  unsent_bytes_ = 0;
}

}  // namespace quipu
