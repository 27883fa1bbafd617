#include "actors/queue/round.hpp"

#include <fmt/format.h>

#include "actors/queue/replies.hpp"
#include "messages/queue/checks.hpp"

namespace quipu::queues {
namespace {

constexpr std::size_t most_demand = 8192;
/// A claim ends with the message that takes it past this size.
constexpr std::size_t handout_bytes = 4_MiB;
/// After this many rounds a claim takes what is ready, even if older messages are still unseen.
constexpr unsigned patient_rounds = 4;

/// Calls `take` with each of the next picks, for as long as one reply has room.
template <class Take>
void pick_for_reply(picker& order, std::size_t most, Take take) {
  for (std::size_t bytes = 0; most > 0 && bytes < handout_bytes; --most) {
    auto picked = order.next();
    if (!picked) {
      return;
    }
    bytes += picked->message.bytes;
    take(*picked);
  }
}

}  // namespace

bool waiting_call::looks_at_messages() const {
  return asked.kind != call_kind::settle && asked.kind != call_kind::pin;
}

survey_needs needs_of(const waiting_calls& calls) {
  survey_needs needs;
  for (const waiting_call& each : calls) {
    needs.demand += each.looks_at_messages() ? std::min(each.asked.max, most_at_once) : 0;
    needs.depth = needs.depth || each.asked.kind == call_kind::describe;
  }
  needs.demand = std::min(needs.demand, most_demand);
  return needs;
}

round::round(setting given, waiting_calls& calls)
    : given_{given},
      draft_{given.queue, given.state, given.room},
      demand_left_{given.seen.needs.demand},
      leases_{given.state.leases().size()} {
  upkeep chores{given.state, given.seen, draft_};
  if (!chores.read_inbox()) {
    return;
  }
  chores.drop(std::exchange(given.garbage, {}));
  chores.bury_doomed();
  for (waiting_call& each : calls) {
    if (!each.looks_at_messages() && !each.reply) {
      serve_holder(each);
    }
  }
  chores.end_leases();
  chores.admit_delayed();
  serve_lookers(calls, chores.blind_from());
  chores.move_resting();
}

bool round::is_twin(const waiting_call& call) {
  const bool repeats = tokens_.contains(call.asked.token);
  is_unfinished_ = is_unfinished_ || repeats;
  return repeats;
}

bool round::recall(waiting_call& call) {
  const memo* earlier = given_.state.memo_of(call.asked.token);
  if (earlier != nullptr) {
    outcomes_.emplace_back(&call, *earlier);
    return true;
  }
  const bool is_late =
      call.asked.since != no_seqnum && call.asked.since <= given_.state.forgotten();
  if (is_late) {
    call.source.answer(
        fail(error_code::refused,
             fmt::format(
                 "this repeat came too late and changed nothing: the queue keeps the outcomes of "
                 "its last {} settlements and redrives. To do it again, use a new idempotency key",
                 queue_state::most_memos)));
  }
  return is_late;
}

void round::conclude(waiting_call& call, memo outcome) {
  outcome.token = call.asked.token;
  outcome.made = given_.seen.horizon;
  if (outcome.token != 0) {
    tokens_.insert(outcome.token);
  }
  draft_.remember(outcome);
  outcomes_.emplace_back(&call, std::move(outcome));
}

bool round::can_touch(const std::vector<lease_receipt>& receipts) const {
  return draft_.has_room() && draft_.has_guards_for(receipts.size()) &&
         std::ranges::none_of(receipts, [&](auto each) { return draft_.has_touched(each.id); });
}

void round::serve_holder(waiting_call& call) {
  if (is_twin(call) || recall(call)) {
    return;
  }
  if (!can_touch(call.asked.receipts)) {
    is_unfinished_ = true;
  } else if (call.asked.kind == call_kind::pin) {
    pin(call);
  } else {
    settle(call);
  }
}

void round::pin(waiting_call& call) {
  const held_message* held = given_.state.holder_of(call.asked.receipts.front());
  if (held != nullptr && held->pin == no_seqnum) {
    draft_.pin(*held);
  }
  pins_.push_back(&call);
}

void round::settle(waiting_call& call) {
  const queue_call& asked = call.asked;
  memo outcome;
  for (std::size_t index = 0; index < asked.receipts.size(); ++index) {
    const held_message* held = given_.state.holder_of(asked.receipts[index]);
    if (held == nullptr || (draft_.has_touched(held->id) && asked.verb != verb::extend) ||
        (held->reissued && asked.verb == verb::release)) {
      outcome.stale.resize(asked.receipts.size());
      outcome.stale[index] = true;
    } else if (asked.verb == verb::ack) {
      draft_.finish(*held);
    } else if (asked.verb == verb::extend) {
      draft_.extend(*held, asked.span.value());
    } else if (asked.verb == verb::reject) {
      draft_.give_back(*held, asked.span, asked.reason);
    } else {
      draft_.release(*held);
    }
  }
  conclude(call, std::move(outcome));
}

// Peeks go first, so that they show the state and not what is left of it.
void round::serve_lookers(waiting_calls& calls, log_time blind_from) {
  picker order{given_.state, given_.seen, draft_.reached().settings.shards, given_.turn};
  for (const bool peeks : {true, false}) {
    for (waiting_call& each : calls) {
      if (each.looks_at_messages() && (each.asked.kind == call_kind::peek) == peeks) {
        look(each, order, each.arrived < blind_from);
      }
    }
  }
  given_.turn = order.turn();
}

void round::look(waiting_call& call, picker& order, bool sees_all) {
  const call_kind kind = call.asked.kind;
  needs_time_ = needs_time_ || (!sees_all && call.arrived > given_.state.time());
  const bool is_impatient = kind == call_kind::claim && ++call.rounds > patient_rounds;
  const bool has_room =
      draft_.has_room() && !draft_.wanted.full() && call.asked.max <= demand_left_;
  is_unfinished_ = is_unfinished_ || !sees_all;
  if (!sees_all && !is_impatient) {
    return;
  }
  if (kind == call_kind::describe) {
    descriptions_.push_back(&call);
  } else if (!has_room) {
    is_unfinished_ = true;
  } else if (kind == call_kind::peek) {
    peek(call, order);
  } else if (!is_twin(call)) {
    kind == call_kind::claim ? claim(call, order, sees_all) : redrive(call, order);
  }
}

void round::peek(waiting_call& call, picker order) {
  handout& given = handouts_.emplace_back(&call);
  pick_for_reply(order, call.asked.max, [&](pick& picked) {
    draft_.wanted.want(picked);
    given.messages.push_back(std::move(picked.message));
  });
}

void round::claim(waiting_call& call, picker& order, bool sees_all) {
  const queue_call& asked = call.asked;
  handout given{&call, given_.state.leased_by(asked.token)};
  for (const held_message& each : given.messages) {
    draft_.wanted.want({each});
    if (!each.reissued && !draft_.has_touched(each.id)) {
      draft_.reissue(each);
    }
  }
  if (given.messages.empty() && leases_ >= most_leases) {
    call.source.answer(fail(error_code::overloaded,
                            fmt::format("the queue has {} messages on lease: acknowledge some, or "
                                        "wait for their leases to end",
                                        leases_)));
    return;
  }
  if (given.messages.empty()) {
    pick_for_reply(order, std::min<std::size_t>(asked.max, most_leases - leases_), [&](pick& one) {
      draft_.wanted.want(one);
      draft_.lease(one, asked.span.value(), asked.token);
      given.messages.push_back(std::move(one.message));
    });
    demand_left_ -= given.messages.size();
    leases_ += given.messages.size();
  }
  if (!given.messages.empty() && asked.token != 0) {
    tokens_.insert(asked.token);
  }
  if (!given.messages.empty() || (sees_all && call.source.wait_until <= given_.world.now())) {
    handouts_.push_back(std::move(given));
  }
}

void round::redrive(waiting_call& call, picker& order) {
  if (recall(call)) {
    return;
  }
  if (draft_.room() != disk_room::plenty) {
    call.source.answer(fail(error_code::no_space,
                            "the disks are full: drain or purge queues, trim books, or add space"));
    return;
  }
  if (!draft_.has_room_to_copy()) {
    is_unfinished_ = true;
    return;
  }
  const queue_call& asked = call.asked;
  memo outcome;
  for (; outcome.moved < asked.max && draft_.has_room_to_copy(); ++outcome.moved) {
    const auto picked = order.next(asked.through);
    if (!picked) {
      break;
    }
    draft_.redrive(*picked, asked.to);
  }
  demand_left_ -= outcome.moved;
  conclude(call, std::move(outcome));
}

void round::answer() {
  for (handout& each : handouts_) {
    deliver(each);
  }
  for (const auto& [call, outcome] : outcomes_) {
    call->reply = reply_of(outcome);
  }
  for (const waiting_call* call : pins_) {
    const lease_receipt& asked = call->asked.receipts.front();
    const held_message* held = given_.state.holder_of(asked);
    call->source.answer(held != nullptr ? pinned_reply(held->pin)
                                        : result<message>{fail(stale_receipt(asked))});
  }
  if (!descriptions_.empty()) {
    const message reply = status_reply(given_.state, given_.seen, given_.world.log_now());
    for (const waiting_call* call : descriptions_) {
      call->source.answer(reply);
    }
  }
}

// A claim that is left with nothing waits for the next round.
void round::deliver(handout& given) {
  const bool is_claim = given.call->asked.kind == call_kind::claim;
  std::vector<delivery> sound;
  sound.reserve(given.messages.size());
  for (const held_message& each : given.messages) {
    const std::string_view stored = draft_.wanted.of(each);
    const held_message* now = is_claim ? given_.state.find(each.id) : &each;
    if (now == nullptr || (is_claim && now->token != given.call->asked.token)) {
      continue;
    }
    if (message_in(stored)) {
      sound.push_back({now, stored});
    } else if (is_claim) {
      given_.garbage.push_back(each.id);
    }
  }
  if (is_claim && sound.empty() && !given.messages.empty()) {
    is_unfinished_ = true;
    return;
  }
  given.call->source.answer(
      messages_reply(sound, given_.state.progress().settings.shards, given_.world));
}

}  // namespace quipu::queues
