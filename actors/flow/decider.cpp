#include "actors/flow/decider.hpp"

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

constexpr duration failed_load_pause = std::chrono::seconds{1};
/// Keeps a step short, since the node's heartbeats share its thread.
constexpr std::size_t most_looks_in_step = 512;
constexpr std::size_t most_kept_signals = 1024;
constexpr std::size_t most_signals = 100'000;

}  // namespace

bool holds(const attempt_id& attempt, const run& target) {
  return target.status == run_status::running && target.attempts == attempt.number &&
         target.started().key == attempt.key;
}

decider::decider(tenure& term, table& rows, journal& decisions, run_cache& runs, schedule& times)
    : tenure_{term},
      table_{rows},
      journal_{decisions},
      runs_{runs},
      schedule_{times},
      locks_{term, rows, times},
      transactions_{term, rows, locks_},
      effects_{term, decisions, transactions_} {}

void decider::recover(const std::string& key, const row& found) {
  if (const auto* unfinished = std::get_if<run_row>(&found)) {
    schedule_.recover(key, *unfinished, tenure_.now());
  } else if (const auto* claim = std::get_if<claim_row>(&found)) {
    locks_.recover(key, *claim);
  } else if (std::holds_alternative<notice_row>(found)) {
    notices_.push_back(key);
  }
}

// Whatever makes the cache or the journal less busy also wakes the actor.
log_time decider::work() {
  for (std::size_t looks = 0; !runs_.is_busy() && !journal_.is_crowded(); ++looks) {
    if (looks == most_looks_in_step) {
      return tenure_.now();
    }
    if (!notices_.empty()) {
      const std::string key = std::move(notices_.front());
      notices_.pop_front();
      deliver(key);
    } else if (const auto tag = schedule_.take_due(tenure_.now())) {
      look_at(*tag);
    } else {
      return schedule_.next_due();
    }
  }
  return never;
}

void decider::look_at(const std::string& tag) {
  runs_.with(tag, [this, tag](const result<run_ptr>& found) {
    found ? decide(*found) : schedule_.look_again(tag, tenure_.now() + failed_load_pause);
  });
}

void decider::post(notice_row notice) {
  if (table_.find<run_row>(notice.run) != nullptr) {
    table_.put(notices_.emplace_back("n/" + tenure_.next_serial()), std::move(notice));
  }
}

void decider::deliver(const std::string& key) {
  const notice_row notice = *table_.find<notice_row>(key);
  runs_.with(notice.run, [this, key, notice](const result<run_ptr>& found) {
    if (!found) {
      return tenure_.after_pause(failed_load_pause, [this, key] { notices_.push_back(key); });
    }
    const run_ptr& target = *found;
    table_.erase(key);
    if (notice.child.empty()) {
      return cancel(target, false);
    }
    if (std::ranges::any_of(target->open, [&](std::uint32_t position) {
          const events::opened& opened = target->operations[position].opened;
          return opened.kind == operation_kind::call && opened.key == notice.child;
        })) {
      record(target, *notice.told);
    }
    decide(target);
  });
}

result<> decider::start(const run_ptr& unused, events::started origin) {
  if (table_.is_full()) {
    return fail(error_code::overloaded,
                "the color has too many unfinished runs: let some finish, or use another color");
  }
  origin.key = tenure_.random_key();
  origin.time = tenure_.now();
  record(unused, std::move(origin));
  settle(unused);
  return {};
}

result<> decider::signal(const run_ptr& target, events::signalled sent) {
  if (!sent.token.empty() && target->signal_tokens.contains(sent.token)) {
    return {};
  }
  if (is_final(target->status)) {
    return fail(error_code::refused,
                fmt::format("the run {} is {}, and takes no more signals",
                            in_quotes(id_in(target->tag)), name_of(target->status)));
  }
  if (target->signal_tokens.size() >= most_signals) {
    return fail(error_code::refused,
                fmt::format("a run can be sent only {} signals", most_signals));
  }
  if (target->inbox.size() >= most_kept_signals ||
      target->inbox_bytes + sent.value.size() > value_bytes) {
    return fail(error_code::overloaded,
                "too many signals are waiting for the run to take them: try again later");
  }
  record(target, std::move(sent));
  decide(target);
  return {};
}

void decider::cancel(const run_ptr& target, bool force) {
  if (!target->exists() || is_final(target->status)) {
    return;
  }
  if (!target->cancelled) {
    record(target, events::cancelled{});
    if (target->status == run_status::halted || target->retry_at != never) {
      move(target, {run_status::pending});
    }
  }
  if (force || target->attempts == 0) {
    target->ending = {run_status::cancelled, {"cancelled", "the run was cancelled"}};
  }
  decide(target);
}

void decider::resume(const run_ptr& target, const std::string& version) {
  const bool is_stuck = target->status == run_status::halted || target->retry_at != never;
  const bool changes_version = !version.empty() && version != target->version;
  if (target->exists() && !is_final(target->status) && (is_stuck || changes_version)) {
    target->kept = false;
    move(target, {.status = run_status::pending, .version = version});
    decide(target);
  }
}

std::uint32_t decider::begin_attempt(const run_ptr& target, const std::string& worker,
                                     const std::string& version, duration lease) {
  const bool continues = target->kept && target->worker == worker && target->seen > 0;
  record(target, events::attempted{version, continues, tenure_.now()});
  target->worker = worker;
  target->kept = false;
  target->seen = continues ? target->seen : 0;
  target->told = target->events;
  run_row next = row_of(*target);
  next.lease = lease;
  if (const auto* present = table_.find<run_row>(target->tag)) {
    next.due = present->due;
  }
  schedule_.update(target->tag, next, tenure_.now());
  journal_.end_decision();
  return target->seen;
}

void decider::move(const run_ptr& target, events::moved next) {
  next.time = tenure_.now();
  record(target, std::move(next));
}

void decider::crash(const run_ptr& target, std::string message) {
  target->worker.clear();
  move(target, {run_status::waiting,
                {"crashed", std::move(message)},
                tenure_.now() + retry_policy{}.pause_after(target->crashes + 1)});
}

void decider::end(const run_ptr& target, events::moved ending) {
  while (!target->open.empty()) {
    abandon(target, target->operations[*target->open.begin()].opened, "the run has ended");
  }
  const events::started& origin = target->started();
  const bool succeeded = ending.status == run_status::done;
  if (!succeeded) {
    transactions_.doom(origin.transaction);
  }
  transactions_.end_run(origin.key);
  if (origin.position != unawaited) {
    post({origin.parent, std::string{id_in(target->tag)},
          std::make_shared<event>(
              succeeded ? event{events::done{origin.position, ending.value, ending.ticket}}
                        : event{events::failed{origin.position, ending.why, ending.ticket}})});
  }
  move(target, std::move(ending));
  journal_.add_ending(*target);
}

void decider::decide(const run_ptr& target) {
  settle(target);
  journal_.end_decision();
}

void decider::settle(const run_ptr& target) {
  if (!target->exists() || is_final(target->status)) {
    return;
  }
  const log_time now = tenure_.now();
  if (target->status == run_status::running && !schedule_.has_lease(target->tag, now)) {
    crash(target, "its worker was silent for a whole lease");
  }
  schedule_.take_nudge(target->tag);
  for (std::uint32_t before = UINT32_MAX;
       schedule_.take_nudge(target->tag) || before != target->events;) {
    before = target->events;
    for (auto next = target->open.begin(); next != target->open.end();) {
      advance(target, target->operations[*next++]);
    }
  }
  if (target->ending && !target->effect) {
    end(target, std::move(*target->ending));
  } else if (target->status == run_status::waiting &&
             (target->retry_at == never ? target->actionable > target->waiting_since
                                        : target->retry_at <= now)) {
    move(target, {run_status::pending});
  }
  schedule_.update(target->tag,
                   is_final(target->status) ? std::nullopt : std::optional{row_of(*target)}, now);
  on_settled(target);
}

// A run whose effect is under way is due at once for a new steward, which must finish that.
run_row decider::row_of(const run& target) const {
  const auto* present = table_.find<run_row>(target.tag);
  run_row next{.status = target.status,
               .since = target.updated,
               .due = target.effect ? log_time{} : never,
               .lease = present != nullptr ? present->lease : duration{},
               .version = target.version};
  if (target.status == run_status::waiting) {
    next.due = std::min(next.due, target.retry_at);
  }
  for (const std::uint32_t position : target.open) {
    const operation& each = target.operations[position];
    const bool is_held_back = each.opened.kind == operation_kind::undo && each.tries == 0;
    if (each.status == run_status::waiting && !is_held_back) {
      next.due = std::min(next.due, each.opened.due);
    }
  }
  return next;
}

}  // namespace quipu::flow
