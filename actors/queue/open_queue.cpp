#include "actors/queue/open_queue.hpp"

#include "actors/queue/collection.hpp"

namespace quipu::queues {

using namespace std::chrono_literals;

namespace {

constexpr duration unused_time = 30s;
constexpr duration tidying_delay = 2s;
constexpr duration conflict_pause = 2ms;
constexpr duration failure_pause = 250ms;
constexpr duration cramped_time = 2s;
constexpr duration least_tick_pause = 2ms;
constexpr duration most_tick_pause = 1s;
constexpr duration watch_time = 30s;

}  // namespace

open_queue::open_queue(queue_grounds& grounds, std::string name)
    : grounds_{grounds},
      world_{grounds.world},
      name_{std::move(name)},
      io_{world_, book_of(name_), std::bind_front(&open_queue::on_failure, this)} {}

void open_queue::take(const incoming_call& source, queue_call asked) {
  kept_until_ = world_.now() + unused_time;
  arrivals_.push_back({source, std::move(asked), world_.log_now()});
  stir();
}

void open_queue::note_chore(bool is_news) {
  const bool is_unknown = seen_.horizon == no_seqnum;
  if (!tidy_at_) {
    tidy_at_ = world_.now() + tidying_delay;
  }
  is_news || is_unknown ? stir() : grounds_.schedule(name_);
}

void open_queue::stir() {
  stirred_ = true;
  grounds_.schedule(name_);
}

bool open_queue::work() {
  if (busy_) {
    return true;
  }
  if (alarm_) {
    world_.cancel(*std::exchange(alarm_, std::nullopt));
  }
  const instant due = next_round();
  if (due <= world_.now()) {
    begin_round();
    return true;
  }
  const instant alarm = due == instant::max() ? kept_until_ : due;
  if (alarm <= world_.now()) {
    return false;
  }
  alarm_ = world_.at(alarm, [this] { grounds_.schedule(name_); });
  watch_for_pushes();
  return true;
}

bool open_queue::is_settled() const {
  return next_upkeep(state_) == log_time::max();
}

disk_room open_queue::take_room() {
  if (!is_cramped()) {
    return disk_room::plenty;
  }
  return std::exchange(has_ration_, false) ? disk_room::ration : disk_room::none;
}

log_time open_queue::next_time() const {
  return std::min(is_cramped() ? first_of(state_.leases()) : next_upkeep(state_),
                  calls_.empty() ? log_time::max() : next_ready(state_, seen_));
}

instant open_queue::when(log_time time) const {
  if (time == log_time::max()) {
    return instant::max();
  }
  const log_time now = std::max(world_.log_now(), state_.time());
  return std::max(world_.now() + (time - now), time > state_.time() ? next_tick_ : instant{});
}

instant open_queue::next_round() const {
  instant first = stirred_ ? world_.now() : when(next_time());
  first = std::min({first, tidy_at_.value_or(first), is_cramped() ? cramped_until_ : first});
  for (const waiting_call& each : calls_) {
    first = std::min(first, each.source.wait_until);
  }
  return std::max(first, paused_until_);
}

// A watch cannot be called off, so it may outlive the queue.
void open_queue::watch_for_pushes() {
  if (calls_.empty() || stirred_ || std::exchange(watching_, true)) {
    return;
  }
  query news{.book = io_.book(),
             .from = after(seen_.horizon),
             .limit = 1,
             .wait = watch_time,
             .consistency = stale{},
             .heads_only = true};
  world_.log().read(std::move(news), world_.now(),
                    [queue = weak_from_this()](const result<page>& found) {
                      if (const auto self = queue.lock()) {
                        self->watching_ = false;
                        if (!found && found.error().code != error_code::trimmed) {
                          self->paused_until_ = self->world_.now() + failure_pause;
                        }
                        self->stir();
                      }
                    });
}

// A claim that is made again takes the place of the first, whose caller has given up.
void open_queue::admit_arrivals() {
  absl::flat_hash_set<std::uint64_t> tokens;
  for (const waiting_call& each : arrivals_) {
    tokens.insert(each.asked.token);
  }
  tokens.erase(0);
  for (const waiting_call& each : calls_) {
    if (each.asked.kind == call_kind::claim && tokens.contains(each.asked.token)) {
      each.source.answer(fail(error_code::refused, "the same claim has been made again"));
    }
  }
  calls_.splice(calls_.end(), arrivals_);
}

void open_queue::begin_round() {
  busy_ = true;
  stirred_ = false;
  admit_arrivals();
  seen_.begin(needs_of(calls_));
  io_.then([this] { decide(); });
}

void open_queue::decide() {
  calls_.remove_if([](const waiting_call& each) { return !each.source.is_open(); });
  if (state_.last() == no_seqnum && seen_.has_found_records()) {
    found();
    return;
  }
  round_.emplace(round::setting{name_, state_, seen_, world_, take_room(), turn_, garbage_},
                 calls_);
  round_->draft().wanted.fetch(io_);
  io_.then([this] { commit(); });
}

// "There is no step" comes true again with a purge, so a step under that guard must decide nothing.
void open_queue::found() {
  io_.append(entry_of({}, io_.book()),
             [this](const receipt& written) { state_.apply({}, written.seq, written.time); });
  io_.then([this] { begin_round(); });
}

void open_queue::commit() {
  step_draft& draft = round_->draft();
  const log_time awaited = next_time();
  const bool ticks = awaited > state_.time() && when(awaited) <= world_.now();
  if (draft.is_empty() && !ticks && !round_->needs_time()) {
    end_round(false);
    return;
  }
  io_.append(draft.complete(), [this, &draft, awaited, ticks](const receipt& written) {
    state_.apply(draft.decided(), written.seq, written.time);
    last_chore_ = written.seq;
    grounds_.steps.Increment();
    const bool fell_short = ticks && written.time < awaited;
    tick_pause_ = std::clamp(fell_short ? 2 * tick_pause_ : 0us, least_tick_pause, most_tick_pause);
    next_tick_ = world_.now() + tick_pause_;
  });
  io_.then([this] { end_round(true); });
}

void open_queue::end_round(bool wrote) {
  round_->answer();
  answer_held_back();
  calls_.remove_if([](const waiting_call& each) { return !each.source.is_open(); });
  if (wrote) {
    // The step was ordered after these calls arrived, whatever this node's clock says.
    for (waiting_call& each : calls_) {
      each.arrived = std::min(each.arrived, state_.time());
    }
    tidy_at_ = tidy_at_.value_or(world_.now() + tidying_delay);
    const bool has_unread = seen_.inbox.more || !seen_.unsorted.records.empty();
    const bool is_crowded = state_.resting() > most_resting / 2;
    stirred_ = stirred_ || !calls_.empty() || has_unread || is_crowded || !garbage_.empty();
  }
  stirred_ = stirred_ || round_->is_unfinished();
  round_.reset();
  const std::size_t heavy = std::max(grounds_.tuned.snapshot_records, 2 * state_.held().size());
  const bool is_heavy = state_.weight() >= heavy;
  if (is_heavy || tidy_at_.value_or(instant::max()) <= world_.now()) {
    tidy(is_heavy || is_worth_restating(state_));
  } else {
    rest();
  }
}

void open_queue::answer_held_back() {
  const auto is_doomed = [this](const lease_receipt& each) {
    const held_message* held = state_.find(each.id);
    return held != nullptr && held->phase == phase::doomed;
  };
  for (const waiting_call& each : calls_) {
    if (each.reply && (state_.doomed().empty() || is_cramped() ||
                       std::ranges::none_of(each.asked.receipts, is_doomed))) {
      each.source.answer(*each.reply);
    }
  }
}

void open_queue::tidy(bool restates) {
  tidy_at_.reset();
  collect(io_, state_, seen_.last_keyed, restates);
  io_.then([this] { end_tidying(); });
}

// The queue's last chore stays for as long as a successor would have anything to do. If this entry
// fails, the chores that it leaves bring the queue back.
void open_queue::end_tidying() {
  const bool is_done = is_settled() && !stirred_ && last_chore_ <= seen_.horizon;
  std::vector<trim> trims{{io_.book(), steps_tag, state_.snapshot()},
                          {chores_book, name_, is_done ? after(seen_.horizon) : last_chore_},
                          {chores_book, "", grounds_.chores_seen}};
  std::erase_if(trims, [](const trim& each) { return each.before == no_seqnum; });
  if (!trims.empty()) {
    world_.log().append({std::move(trims)}, world_.now(), [](const result<receipt>&) {});
  }
  if (!is_done && is_settled() && !tidy_at_) {
    tidy_at_ = world_.now() + tidying_delay;
  }
  rest();
}

// Whatever became of the entry, the next survey replays it or the next guard fails.
void open_queue::on_failure(const error& why) {
  round_.reset();
  const bool was_too_large = why.code == error_code::no_space && !is_cramped();
  if (was_too_large) {
    cramped_until_ = world_.now() + cramped_time;
    has_ration_ = true;
  }
  const bool can_retry =
      was_too_large || why.code == error_code::condition_failed || why.code == error_code::trimmed;
  if (why.code == error_code::trimmed) {
    state_ = {};
  }
  if (!can_retry) {
    for (const waiting_call& each : std::exchange(calls_, {})) {
      each.source.answer(each.reply ? result<message>{*each.reply} : fail(why));
    }
  }
  paused_until_ = world_.now() + (can_retry ? conflict_pause : failure_pause);
  tidy_at_ = tidy_at_.value_or(world_.now() + tidying_delay);
  stirred_ = true;
  rest();
}

void open_queue::rest() {
  busy_ = false;
  grounds_.schedule(name_);
}

boost::json::object open_queue::inspect() const {
  return {{"last_step", std::to_string(raw(state_.last()))},
          {"snapshot", std::to_string(raw(state_.snapshot()))},
          {"leased", state_.leases().size()},
          {"resting", state_.resting()},
          {"shelved", state_.progress().shelved},
          {"waiting_calls", calls_.size() + arrivals_.size()}};
}

}  // namespace quipu::queues
