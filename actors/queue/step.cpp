#include "actors/queue/step.hpp"

#include "messages/queue/checks.hpp"

namespace quipu::queues {
namespace {

constexpr std::size_t step_overhead_bytes = 1_KiB;
/// No time is later, so adding a span to one cannot overflow.
constexpr log_time end_of_time = log_time_at(std::int64_t{1} << 61U);

log_time time_from(std::int64_t stored) {
  return std::clamp(log_time_at(stored), log_time{}, end_of_time);
}

void write_change(wire::queue::Held::Builder to, const change& from) {
  const held_message& held = from.message;
  to.setId(raw(held.id));
  to.setPushed(raw(held.pushed));
  to.setStreamKind(raw(held.stream.of));
  to.setStreamNumber(held.stream.number);
  to.setPlace(raw(held.place));
  to.setBytes(held.bytes);
  to.setPhase(raw(held.phase));
  to.setAttempts(held.attempts);
  to.setUntil(raw(held.until));
  to.setSince(raw(held.since));
  to.setLease(raw(held.lease));
  to.setToken(held.token);
  to.setPin(raw(held.pin));
  if (!held.reason.empty()) {
    to.setReason(as_text(held.reason));
  }
  to.setReissued(held.reissued);
  to.setTimed(from.timed);
  to.setPlaceOffset(from.place_offset);
  to.setPinOffset(from.pin_offset);
}

change change_from(wire::queue::Held::Reader stored) {
  return {{.id = seqnum{stored.getId()},
           .pushed = time_from(stored.getPushed()),
           .stream = {stream::kind{stored.getStreamKind()}, stored.getStreamNumber()},
           .place = seqnum{stored.getPlace()},
           .bytes = stored.getBytes(),
           .phase = phase{stored.getPhase()},
           .attempts = stored.getAttempts(),
           .until = time_from(stored.getUntil()),
           .since = time_from(stored.getSince()),
           .lease = seqnum{stored.getLease()},
           .token = stored.getToken(),
           .pin = seqnum{stored.getPin()},
           .reason = std::string{view_of(stored.getReason()).substr(0, most_reason_bytes)},
           .reissued = stored.getReissued()},
          stored.getTimed(),
          stored.getPlaceOffset(),
          stored.getPinOffset()};
}

bool is_sound(const change& each) {
  const stream& home = each.message.stream;
  return each.message.phase <= phase::doomed && home.of < stream::kind::pin &&
         (home.of != stream::kind::lane || home.number < all_lanes);
}

memo memo_from(wire::queue::Memo::Reader stored) {
  return {stored.getToken(), stored.getMoved(), seqnum{stored.getMade()},
          vector_of<bool>(stored.getStale())};
}

void write_progress(wire::queue::Step::Builder to, const progress& from) {
  write(to.initSettings(), from.settings);
  write_each(to.initLanes(all_lanes), from.lanes, [](auto stored, const lane_cursor& each) {
    stored.setNext(raw(each.next));
    stored.setTaken(each.taken);
  });
  to.setInbox(raw(from.inbox));
  to.setShelf(from.shelf);
  to.setShelfNext(raw(from.shelf_next));
  to.setShelved(from.shelved);
}

progress progress_from(wire::queue::Step::Reader stored) {
  progress reached{.settings = settings_from(stored.getSettings()),
                   .inbox = seqnum{stored.getInbox()},
                   .shelf = stored.getShelf(),
                   .shelf_next = seqnum{stored.getShelfNext()},
                   .shelved = stored.getShelved()};
  auto* to = reached.lanes.data();
  for (const auto each : stored.getLanes()) {
    *to++ = {seqnum{each.getNext()}, each.getTaken()};
  }
  return reached;
}

std::string record_of(const step& decided) {
  std::size_t bytes = step_overhead_bytes + decided.finished.size() * sizeof(seqnum);
  for (const change& each : decided.changes) {
    bytes += bytes_of(each.message);
  }
  for (const memo& each : decided.memos) {
    bytes += bytes_of(each);
  }
  draft<wire::queue::Step> stored{bytes};
  stored->setPrevious(raw(decided.previous));
  stored->setEndsSnapshot(decided.ends_snapshot);
  stored->setSnapshot(raw(decided.snapshot));
  stored->setForgotten(raw(decided.forgotten));
  write_progress(*stored, decided.progress);
  write_each(stored->initChanges(decided.changes.size()), decided.changes, write_change);
  fill(stored->initFinished(decided.finished.size()), decided.finished);
  write_each(stored->initMemos(decided.memos.size()), decided.memos,
             [](auto to, const memo& each) { write(to, each); });
  const message header = stored.done();
  return sealed({}, &header);
}

std::optional<step> step_from(wire::queue::Step::Reader stored, std::string_view /*content*/) {
  if (stored.getLanes().size() != all_lanes) {
    return std::nullopt;
  }
  step found{seqnum{stored.getPrevious()},
             stored.getEndsSnapshot(),
             seqnum{stored.getSnapshot()},
             progress_from(stored),
             read_each(stored.getChanges(), change_from),
             vector_of<seqnum>(stored.getFinished()),
             read_each(stored.getMemos(), memo_from),
             seqnum{stored.getForgotten()}};
  if (!check(found.progress.settings, "@") || !std::ranges::all_of(found.changes, is_sound)) {
    return std::nullopt;
  }
  return found;
}

}  // namespace

held_message change::ordered_at(seqnum seq, log_time time) const {
  held_message held = message;
  held.until += timed ? time.time_since_epoch() : duration::zero();
  held.since = held.since == log_time{} ? time : held.since;
  held.lease = held.phase == phase::leased && held.lease == no_seqnum ? seq : held.lease;
  held.place = place_offset != 0 ? after(seq, place_offset) : held.place;
  held.pin = pin_offset != 0 ? after(seq, pin_offset) : held.pin;
  return held;
}

std::size_t bytes_of(const held_message& held) {
  return 104 + held.reason.size();
}

std::size_t bytes_of(const memo& outcome) {
  return 40 + outcome.stale.size() / 8;
}

entry entry_of(const step& decided, const std::string& book, std::vector<new_record> others,
               std::vector<guard> guards) {
  others.insert(others.begin(), {book, {steps_tag}, record_of(decided)});
  guards.push_back({book, steps_tag, decided.previous});
  return {.action = std::move(others), .guards = std::move(guards), .frees_space = true};
}

std::optional<step> step_in(std::string_view record) {
  return parse_record<wire::queue::Step>(record, step_from);
}

void write(wire::queue::Memo::Builder to, const memo& from) {
  to.setToken(from.token);
  to.setMoved(from.moved);
  to.setMade(raw(from.made));
  fill(to.initStale(from.stale.size()), from.stale);
}

std::string shelved_copy(const held_message& held, const stored_message& body) {
  draft<wire::queue::Envelope> stored{1_KiB};
  write(*stored, body.wrapping);
  write_change(stored->initShelved(), {held});
  const message header = stored.done();
  return sealed(std::string{body.data}, &header);
}

std::optional<held_message> shelved_in(std::string_view record) {
  return parse_record<wire::queue::Envelope>(record, [](auto header, std::string_view) {
    return header.hasShelved() ? std::optional{change_from(header.getShelved()).message}
                               : std::nullopt;
  });
}

}  // namespace quipu::queues
