#include "messages/open_calls.hpp"

#include "messages/failure.hpp"
#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

/// Small enough that the actor works on one message while the client is still writing the next.
constexpr std::size_t calls_bytes = 32_KiB;
constexpr std::size_t call_overhead = 64;

}  // namespace

void open_calls::add(library_call asked, instant now, duration timeout,
                     callback<library_reply> done) {
  if (asked.request.size() > limits::call_bytes) {
    done(fail(error_code::too_large,
              fmt::format("a request is over the limit of {} bytes", limits::call_bytes)));
  } else if (asked.wait < duration::zero() || asked.wait > limits::read_wait) {
    done(fail(error_code::invalid,
              "a request can wait for up to " + format_duration(limits::read_wait)));
  } else if (open_.size() >= limits::open_queries || open_bytes_ > limits::open_call_bytes) {
    done(fail(error_code::overloaded, "too many requests are waiting: slow down, and try again"));
  } else {
    open_bytes_ += asked.request.size();
    const instant wait_until = now + asked.wait;
    open_.emplace_hint(
        open_.end(), next_id_++,
        request{std::move(asked), std::move(done), wait_until, wait_until + timeout});
  }
}

void open_calls::take_output(library to, cluster_id cluster, color_id color, instant now,
                             std::vector<message>& output) {
  if (owed_bytes_ >= limits::page_credit_bytes / 4) {
    draft<wire::ReplyCredit> credit;
    credit->setLibrary(raw(to));
    credit->setBytes(std::exchange(owed_bytes_, 0));
    output.push_back(credit.done());
  }
  std::vector<std::pair<std::uint64_t, error>> refused;
  std::vector<outgoing> packed;
  std::size_t bytes = 0;
  for (auto each = open_.lower_bound(first_unsent_); each != open_.end(); ++each) {
    const library_call& call = each->second.call;
    const auto position = bound_of(call.consistency, cluster, color);
    if (!position) {
      refused.emplace_back(each->first, position.error());
      continue;
    }
    packed.push_back({each->first, &each->second, *position});
    bytes += call_overhead + call.request.size();
    if (bytes >= calls_bytes) {
      output.push_back(calls_of(to, std::exchange(packed, {}), std::exchange(bytes, 0), now));
    }
  }
  if (!packed.empty()) {
    output.push_back(calls_of(to, packed, bytes, now));
  }
  first_unsent_ = first_never_sent_ = next_id_;
  for (auto& [id, why] : refused) {
    finish(id, fail(std::move(why)));
  }
}

message open_calls::calls_of(library to, const std::vector<outgoing>& packed, std::size_t bytes,
                             instant now) {
  draft<wire::Calls> calls{bytes};
  calls->setLibrary(raw(to));
  write_each(calls->initCalls(packed.size()), packed, [&](auto stored, const outgoing& each) {
    const library_call& call = each.asked->call;
    const duration wait = std::clamp(each.asked->wait_until - now, duration::zero(), call.wait);
    stored.setId(each.id);
    stored.setLevel(static_cast<wire::Level>(call.consistency.index()));
    stored.setPosition(raw(each.position));
    stored.setWaitMillis(std::chrono::ceil<std::chrono::milliseconds>(wait).count());
    stored.setType(call.request.type());
    stored.setRequest(as_data(call.request.bytes().view()));
  });
  return calls.done();
}

void open_calls::receive(const message& replies, const ticket& position) {
  owed_bytes_ += replies.size();
  for (const auto each : replies.as<wire::Replies>().getReplies()) {
    if (each.isFailure()) {
      finish(each.getId(), fail(error_from(each.getFailure())));
    } else {
      finish(each.getId(),
             library_reply{{each.getType(), buffer::copy_of(view_of(each.getBody()))}, position});
    }
  }
}

void open_calls::start_over() {
  first_unsent_ = 0;
  owed_bytes_ = 0;
}

void open_calls::expire(instant now, const error& why) {
  std::vector<std::uint64_t> late;
  for (const auto& [id, asked] : open_) {
    if (asked.deadline <= now) {
      late.push_back(id);
    }
  }
  for (const std::uint64_t id : late) {
    give_up(id, why);
  }
}

void open_calls::give_up_sent(const error& why) {
  while (!open_.empty() && open_.begin()->first < first_never_sent_) {
    give_up(open_.begin()->first, why);
  }
}

void open_calls::give_up(std::uint64_t id, const error& why) {
  const auto asked = open_.find(id);
  const bool may_have_written =
      asked != open_.end() && asked->second.call.writes && id < first_never_sent_;
  finish(id, fail(may_have_written ? unknown_after(why) : why));
}

void open_calls::finish(std::uint64_t id, result<library_reply> outcome) {
  if (const auto asked = open_.extract(id)) {
    open_bytes_ -= asked.mapped().call.request.size();
    asked.mapped().done(std::move(outcome));
  }
}

}  // namespace quipu
