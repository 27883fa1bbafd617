#include "actors/queue/step_draft.hpp"

namespace quipu::queues {
namespace {

// With the largest call or message on top, a step still fits in a record, and all in an entry.
constexpr std::size_t roomy_step_bytes = 448_KiB;
constexpr std::size_t roomy_copy_bytes = 1536_KiB;
constexpr std::size_t rationed_copy_bytes = 64_KiB;
constexpr std::size_t roomy_copies = 1024;
constexpr std::size_t roomy_records = 1024;
constexpr std::size_t copy_overhead_bytes = 768;

}  // namespace

duration backoff_after(std::uint32_t attempts, const settings& chosen) {
  duration pause = chosen.backoff;
  for (; attempts > 1 && pause > duration::zero() && pause < chosen.max_backoff; --attempts) {
    pause *= 2;
  }
  return std::min(pause, chosen.max_backoff);
}

step_draft::step_draft(std::string queue, const queue_state& state, disk_room room)
    : queue_{std::move(queue)},
      book_{book_of(queue_)},
      state_{state},
      room_{room},
      step_{.previous = state.last(), .progress = state.progress()} {}

bool step_draft::is_empty() const {
  return step_bytes_ == 0 && step_.progress == state_.progress();
}

bool step_draft::has_room() const {
  return step_bytes_ < roomy_step_bytes && records_.size() < roomy_records;
}

bool step_draft::has_room_to_copy() const {
  const std::size_t most_bytes =
      room_ == disk_room::plenty ? roomy_copy_bytes : rationed_copy_bytes;
  return room_ != disk_room::none && has_room() && copy_bytes_ < most_bytes &&
         copies_.size() < roomy_copies;
}

bool step_draft::has_guards_for(std::size_t leases) const {
  return guards_.size() + leases < limits::entry_guards;
}

void step_draft::add(change made) {
  touched_.insert(made.message.id);
  step_bytes_ += bytes_of(made.message);
  step_.changes.push_back(std::move(made));
}

void step_draft::admit(held_message held) {
  add({std::move(held)});
}

void step_draft::pass(const pick& picked) {
  if (picked.is_fresh) {
    lane_cursor& cursor = step_.progress.lanes.at(picked.message.stream.number);
    cursor = {after(picked.message.place), cursor.taken + 1};
  }
}

void step_draft::lease(const pick& picked, duration span, std::uint64_t token) {
  pass(picked);
  held_message held = picked.message;
  held.phase = phase::leased;
  ++held.attempts;
  held.until = log_time{span};
  held.token = token;
  add({std::move(held), true});
}

void step_draft::extend(const held_message& held, duration span) {
  change made{held, true};
  made.message.until = log_time{span};
  add(std::move(made));
}

void step_draft::reissue(held_message held) {
  held.reissued = true;
  add({std::move(held)});
}

std::uint16_t step_draft::add_record(const stream& home) {
  records_.push_back({book_, {home.tag()}});
  return records_.size();
}

void step_draft::pin(const held_message& held) {
  add({.message = held, .pin_offset = add_record({stream::kind::pin, raw(held.id)})});
}

held_message step_draft::unleased(const held_message& held) {
  if (held.pin != no_seqnum) {
    const stream pins{stream::kind::pin, raw(held.id)};
    guards_.push_back({book_, pins.tag(), held.pin});
    add_record(pins);
  }
  held_message freed = held;
  freed.phase = phase::resting;
  // Ready at once, and ahead of the messages that were pushed after it.
  freed.until = held.pushed;
  freed.lease = freed.pin = no_seqnum;
  freed.token = 0;
  freed.reissued = false;
  return freed;
}

void step_draft::finish(const held_message& held) {
  finish_unguarded(unleased(held).id);
}

void step_draft::finish_unguarded(seqnum id) {
  touched_.insert(id);
  step_bytes_ += sizeof id;
  step_.finished.push_back(id);
}

void step_draft::give_back(const held_message& held, std::optional<duration> pause,
                           std::string reason) {
  const settings& chosen = step_.progress.settings;
  change made{unleased(held)};
  made.message.reason = std::move(reason);
  const duration rest = pause.value_or(backoff_after(held.attempts, chosen));
  if (chosen.max_attempts != 0 && held.attempts >= chosen.max_attempts) {
    made.message.phase = phase::doomed;
  } else if (rest != duration::zero()) {
    made.message.until = log_time{rest};
    made.timed = true;
  }
  add(std::move(made));
}

void step_draft::release(const held_message& held) {
  held_message freed = unleased(held);
  --freed.attempts;
  add({std::move(freed)});
}

// A queue without steps has no leases or messages to act on, and is not made by trying.
void step_draft::remember(memo outcome) {
  if (outcome.token != 0 && state_.last() != no_seqnum) {
    step_bytes_ += bytes_of(outcome);
    step_.memos.push_back(std::move(outcome));
  }
}

void step_draft::add_copy(copy planned, bool is_fresh) {
  wanted.want({planned.source, is_fresh});
  copy_bytes_ += planned.source.bytes + copy_overhead_bytes;
  if (planned.why != purpose::keep) {
    finish_unguarded(planned.source.id);
  }
  copies_.push_back(std::move(planned));
}

void step_draft::keep(const held_message& held) {
  change made{held};
  made.message.stream = {stream::kind::kept, raw(held.id)};
  made.place_offset = add_record(made.message.stream);
  add(std::move(made));
  add_copy({held, purpose::keep, records_.size() - 1});
}

void step_draft::shelve(const held_message& held) {
  add_copy({held, purpose::shelve});
}

void step_draft::bury(const held_message& held) {
  add_copy({.source = held,
            .why = purpose::bury,
            .to = dead_letter_queue(step_.progress.settings, queue_)});
}

void step_draft::redrive(const pick& picked, const std::string& to) {
  pass(picked);
  add_copy({.source = picked.message, .why = purpose::redrive, .to = to}, picked.is_fresh);
}

new_record step_draft::moved(const copy& planned, stored_message body) {
  const held_message& held = planned.source;
  wrapping& around = body.wrapping;
  around.delay = {};
  if (planned.why == purpose::shelve) {
    ++step_.progress.shelved;
    return {
        book_, {stream{stream::kind::shelf, shelf_of(held.until)}.tag()}, shelved_copy(held, body)};
  }
  const std::string home = around.dead_letter ? around.dead_letter->queue : queue_;
  around.dead_letter = planned.why == purpose::bury
                           ? std::optional{origin{queue_, held.id, held.attempts, held.reason}}
                           : std::nullopt;
  return push_record(planned.to.empty() ? home : planned.to, std::string{body.data}, around);
}

// A record that is no message is dropped where it would be moved.
entry step_draft::complete() {
  for (const copy& each : copies_) {
    const std::string_view stored = wanted.of(each.source);
    if (each.why == purpose::keep) {
      records_[each.record].data = stored;
    } else if (auto body = message_in(stored)) {
      records_.push_back(moved(each, std::move(*body)));
    }
  }
  records_.push_back(chore_for(queue_, chore_from::steward));
  entry whole = entry_of(step_, book_, std::move(records_), std::move(guards_));
  whole.frees_space = copies_.empty() || room_ == disk_room::ration;
  return whole;
}

}  // namespace quipu::queues
