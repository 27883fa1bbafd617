#include "actors/queue/upkeep.hpp"

#include "messages/queue/checks.hpp"

namespace quipu::queues {

log_time next_upkeep(const queue_state& state) {
  const log_time eviction =
      state.lodgers().empty() ? log_time::max() : first_of(state.lodgers()) + lodging_time;
  return std::min({first_of(state.leases()), first_of(state.doomed()), eviction});
}

log_time next_ready(const queue_state& state, const survey& seen) {
  const log_time shelf = seen.shelf ? start_of(*seen.shelf) : log_time::max();
  return std::min({first_after(state.retries(), state.time()),
                   first_after(state.delayed(), state.time()),
                   shelf > state.time() ? shelf : log_time::max()});
}

log_time upkeep::blind_from() const {
  return std::min({blind_from_, first_of(state_.leases()), next_ready(state_, seen_)});
}

bool upkeep::read_inbox() {
  for (const record& each : seen_.inbox.records) {
    draft_.reached().inbox = after(each.seq);
    parse_record<wire::queue::Notice>(each.data, [this](auto notice, std::string_view) {
      take_notice(notice);
      return std::optional{true};
    });
  }
  return !seen_.inbox.more;
}

void upkeep::take_notice(wire::queue::Notice::Reader notice) {
  if (notice.isAck()) {
    if (const held_message* held = state_.holder_of(receipt_from(notice.getAck()))) {
      draft_.finish_unguarded(held->id);
    }
  } else if (notice.isSettings()) {
    if (settings chosen = settings_from(notice.getSettings()); check(chosen, "@")) {
      draft_.reached().settings = std::move(chosen);
    }
  }
}

void upkeep::drop(const std::vector<seqnum>& ids) {
  for (const seqnum id : ids) {
    const held_message* held = state_.find(id);
    if (held != nullptr && held->phase == phase::leased && !draft_.has_touched(id)) {
      draft_.finish_unguarded(id);
    }
  }
}

void upkeep::bury_doomed() {
  for (const auto& [time, id] : state_.doomed()) {
    if (!draft_.has_room_to_copy()) {
      return;
    }
    draft_.bury(*state_.find(id));
  }
}

void upkeep::end_leases() {
  for (const auto& [end, id] : state_.leases()) {
    if (end > state_.time() || !draft_.has_room() || !draft_.has_guards_for(1)) {
      return;
    }
    if (!draft_.has_touched(id)) {
      draft_.give_back(*state_.find(id), std::nullopt, "the lease ran out");
    }
  }
}

void upkeep::admit_delayed() {
  empty_shelf();
  sort_pushes();
  // The survey found no room for more, but shelving will make some.
  const auto ends_late = [this](const timeline& line) {
    return !line.empty() && can_shelve(line.rbegin()->first);
  };
  if (state_.resting() >= most_resting &&
      (ends_late(state_.delayed()) || ends_late(state_.retries()))) {
    blind_from_ = log_time::min();
  }
}

void upkeep::admit(held_message held, const stream& home, const record& stored) {
  blind_from_ = std::min(blind_from_, held.until);
  draft_.admit({.id = held.id,
                .pushed = held.pushed,
                .stream = home,
                .place = stored.seq,
                .bytes = static_cast<std::uint32_t>(stored.data.size()),
                .attempts = held.attempts,
                .until = held.until,
                .reason = std::move(held.reason)});
}

void upkeep::sort_pushes() {
  lane_cursor& cursor = draft_.reached().lanes[delayed_lane];
  for (const record& each : seen_.unsorted.records) {
    if (!draft_.has_room()) {
      blind_from_ = std::min(blind_from_, each.time);
      return;
    }
    cursor = {after(each.seq), cursor.taken + 1};
    if (const auto body = message_in(each.data)) {
      admit({.id = each.seq, .pushed = each.time, .until = each.time + body->wrapping.delay},
            {stream::kind::lane, delayed_lane}, each);
    }
  }
  if (seen_.unsorted.more) {
    blind_from_ = std::min(blind_from_, seen_.unsorted.records.back().time);
  }
}

void upkeep::empty_shelf() {
  progress& at = draft_.reached();
  for (const record& each : seen_.on_shelf.records) {
    // Whatever else is on this shelf or a later one is due no earlier than that.
    blind_from_ = std::min(blind_from_, start_of(seen_.shelf.value()));
    if (!draft_.has_room()) {
      return;
    }
    at.shelf = seen_.shelf.value();
    at.shelf_next = after(each.seq);
    if (auto held = shelved_in(each.data)) {
      at.shelved -= std::min<std::uint64_t>(at.shelved, 1);
      admit(std::move(*held), {stream::kind::shelf, at.shelf}, each);
    }
  }
}

void upkeep::move_resting() {
  std::size_t resting = state_.resting();
  shelve_from(state_.delayed(), resting);
  shelve_from(state_.retries(), resting);
  for (const auto& [since, id] : state_.lodgers()) {
    if (since + lodging_time > state_.time() || !draft_.has_room_to_copy()) {
      return;
    }
    if (!draft_.has_touched(id)) {
      draft_.keep(*state_.find(id));
    }
  }
}

// A shelf that is being emptied gets nothing more.
bool upkeep::can_shelve(log_time due) const {
  return draft_.room() == disk_room::plenty && shelf_of(due) > shelf_of(state_.time()) + 1;
}

void upkeep::shelve_from(const timeline& line, std::size_t& resting) {
  for (auto each = line.rbegin(); each != line.rend(); ++each, --resting) {
    if (resting <= most_resting / 2 || !can_shelve(each->first) || !draft_.has_room_to_copy()) {
      return;
    }
    draft_.shelve(*state_.find(each->second));
  }
}

}  // namespace quipu::queues
