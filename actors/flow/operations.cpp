#include <cmath>

#include <fmt/format.h>

#include "actors/flow/decider.hpp"
#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"

// How each kind of operation comes to its end.

namespace quipu::flow {
namespace {

std::string without_color(const std::string& name) {
  return name.substr(0, name.find('@'));
}

/// Why the operation has to fail, or null. What tidies up after a failure never has to.
const char* stop_reason(const run& target, operation_kind kind) {
  using enum operation_kind;
  if (kind == undo || kind == unlock || kind == abort) {
    return nullptr;
  }
  if (target.cancelled) {
    return "the run was cancelled";
  }
  return target.unwinding ? "the run has failed, and is being undone" : nullptr;
}

/// A transaction that is repeated keeps its run's age, so it becomes the oldest in the end.
std::string age_of(const run& target, std::uint32_t position) {
  return fmt::format("{:016x}{}{:08x}", raw(target.started().time), target.started().key, position);
}

bool is_nested(const run& target) {
  return !target.started().transaction.empty();
}

/// Whether an earlier operation of the same transaction is still open.
bool follows_open_work(const run& target, const events::opened& commit) {
  return std::any_of(target.open.begin(), target.open.lower_bound(commit.position),
                     [&](std::uint32_t position) {
                       return target.operations[position].opened.transaction == commit.transaction;
                     });
}

}  // namespace

// What is done here is not repeated, so it shares the decision that opens the operation.
void decider::begin_operation(const run_ptr& target, std::uint32_t position, command& given) {
  const operation& opening = target->operations[position];
  const events::opened& opened = opening.opened;
  const bool is_child = opened.kind == operation_kind::call || opened.kind == operation_kind::send;
  if (position == 0 && opened.kind == operation_kind::step) {
    // The worker may have begun it already.
    record(target, events::run{position, 1});
  } else if (is_child && stop_reason(*target, opened.kind) == nullptr) {
    if (outcome started = start_child(target, opened, given);
        !started || opened.kind == operation_kind::send) {
      conclude(target, opened, std::move(started));
    }
  } else {
    advance(target, opening);
  }
}

// The child's id is random, so no other run has it.
outcome decider::start_child(const run_ptr& parent, const events::opened& call, command& given) {
  const bool awaits = call.kind == operation_kind::call;
  if (awaits && !call.transaction.empty() && transactions_.find(call.transaction) == nullptr) {
    return tl::unexpected{conflict()};
  }
  return start(runs_.create(run_tag(without_color(call.name), call.key)),
               {.value = std::move(given.value),
                .ticket = std::move(given.ticket),
                .parent = parent->tag,
                .position = awaits ? call.position : unawaited,
                .transaction = awaits ? call.transaction : ""})
      .map([&] { return json_string(call.key); })
      .map_error(fault_of);
}

void decider::advance(const run_ptr& target, const operation& open) {
  using enum operation_kind;
  const events::opened& opened = open.opened;
  if (!open.applied.empty()) {
    return conclude(target, opened, open.applied);
  }
  if (target->effect == opened.position ||
      (open.status == run_status::running && target->status == run_status::running)) {
    return;
  }
  if (const char* why = stop_reason(*target, opened.kind)) {
    return abandon(target, opened, why);
  }
  const bool is_due = opened.due <= tenure_.now();
  std::optional<outcome> ended;
  if (has_body(opened.kind)) {
    advance_body(target, open);
  } else if (is_effect(opened.kind)) {
    advance_effect(target, opened);
  } else if (opened.kind == signal) {
    advance_signal(target, opened);
  } else if (opened.kind == sleep && is_due) {
    ended = "null";
  } else if (opened.kind == now) {
    ended = std::to_string(raw(tenure_.now()) / 1000);
  } else if (opened.kind == random) {
    ended = fmt::to_string(std::ldexp(static_cast<double>(tenure_.context().random() >> 11U), -53));
  } else if (opened.kind == lock) {
    ended = try_lock(*target, opened);
  } else if (opened.kind == unlock) {
    ended = this->unlock(*target, opened);
  } else if (opened.kind == begin && is_due) {
    ended = begin_transaction(*target, opened);
  } else if (opened.kind == abort) {
    ended = abort_transaction(*target, opened);
  }
  if (ended) {
    conclude(target, opened, std::move(*ended));
  }
}

// A compensation must not overtake the step that it undoes.
void decider::advance_body(const run_ptr& target, const operation& open) {
  const bool is_held_back =
      open.opened.kind == operation_kind::undo && target->has_running(operation_kind::step);
  if (open.status == run_status::waiting && open.opened.due <= tenure_.now() && !is_held_back) {
    record(target, events::run{open.opened.position, open.tries + 1});
  }
}

void decider::advance_signal(const run_ptr& target, const events::opened& opened) {
  if (const auto first = std::ranges::find(target->inbox, opened.name, &events::signalled::name);
      first != target->inbox.end()) {
    record(target, events::done{opened.position, first->value, first->ticket});
  } else if (opened.due <= tenure_.now()) {
    conclude(target, opened, "null");
  }
}

void decider::advance_effect(const run_ptr& target, const events::opened& opened) {
  if (target->effect) {
    return;
  }
  if (opened.kind == operation_kind::commit) {
    const transaction_row* found = transactions_.find(opened.transaction);
    if (follows_open_work(*target, opened)) {
      return;
    }
    if (is_nested(*target)) {
      return conclude(target, opened, "null");
    }
    if (found != nullptr && found->doomed) {
      return conclude(target, opened,
                      tl::unexpected{fault{"aborted", "a child of the transaction has failed"}});
    }
  } else if (is_on_object(opened.kind) && !opened.transaction.empty()) {
    auto claimed = try_claim(*target, opened, "s" + without_color(opened.name) + '/' + opened.key);
    if (!claimed || !*claimed) {
      return claimed ? conclude(target, opened, std::move(*claimed)) : void();
    }
  }
  events::opened effect = opened;
  effect.name = without_color(opened.name);
  target->effect = opened.position;
  effects_.start(target, effect, [this, target, position = opened.position](outcome ended) {
    target->effect.reset();
    conclude(target, target->operations[position].opened, std::move(ended));
    decide(target);
  });
}

std::optional<outcome> decider::try_lock(const run& target, const events::opened& opened) {
  auto claimed = try_claim(target, opened, "n" + opened.name);
  if (claimed || opened.due > tenure_.now()) {
    return claimed;
  }
  locks_.release(operation_key(target.started().key, opened.position));
  return "false";
}

std::optional<outcome> decider::try_claim(const run& target, const events::opened& opened,
                                          std::string lock) {
  const transaction_row* within = transactions_.find(opened.transaction);
  if (within == nullptr && !opened.transaction.empty()) {
    return tl::unexpected{conflict()};
  }
  const claim_row wanted =
      within != nullptr ? claim_row{opened.transaction, std::move(lock), target.tag, within->age}
                        : claim_row{operation_key(target.started().key, opened.position),
                                    std::move(lock), target.tag, age_of(target, opened.position)};
  switch (locks_.claim(wanted, within != nullptr)) {
  case locks::verdict::held:
    return "true";
  case locks::verdict::must_die:
    transactions_.end(opened.transaction);
    return tl::unexpected{conflict()};
  case locks::verdict::too_many:
    return tl::unexpected{
        fault{"too_large", fmt::format("a run can hold or wait for {} locks", locks::most_claims)}};
  default:
    return std::nullopt;
  }
}

// A transaction keeps its locks until it ends.
outcome decider::unlock(const run& target, const events::opened& opened) {
  if (!opened.transaction.empty()) {
    return "null";
  }
  const claim_row* holder = locks_.holder("n" + opened.name);
  if (holder == nullptr || holder->run != target.tag ||
      transactions_.find(holder->owner) != nullptr) {
    return tl::unexpected{
        fault{"invalid", "the run does not hold the lock " + in_quotes(opened.name)}};
  }
  locks_.release(std::string{holder->owner});
  return "null";
}

outcome decider::begin_transaction(const run& target, const events::opened& opened) {
  if (is_nested(target)) {
    return "null";
  }
  if (!opened.transaction.empty()) {
    return tl::unexpected{
        fault{"invalid", "a transaction cannot begin inside one of the same run"}};
  }
  if (table_.is_full()) {
    return tl::unexpected{fault{"overloaded", "the color has too much unfinished work"}};
  }
  transactions_.begin(operation_key(target.started().key, opened.position),
                      age_of(target, opened.position));
  return "null";
}

// Only the run that began a transaction repeats it.
outcome decider::abort_transaction(const run& target, const events::opened& opened) {
  if (is_nested(target)) {
    transactions_.doom(opened.transaction);
    return "false";
  }
  const bool lost_conflict = transactions_.find(opened.transaction) == nullptr;
  transactions_.end(opened.transaction);
  return lost_conflict ? "true" : "false";
}

void decider::conclude(const run_ptr& target, const events::opened& opened, outcome ended) {
  if (opened.kind == operation_kind::commit && !is_nested(*target)) {
    transactions_.end(opened.transaction);
  }
  if (ended) {
    record(target, events::done{opened.position, std::move(*ended)});
  } else {
    record(target, events::failed{opened.position, std::move(ended.error())});
  }
}

void decider::abandon(const run_ptr& target, const events::opened& opened, std::string why) {
  if (opened.kind == operation_kind::lock) {
    locks_.release(operation_key(target->started().key, opened.position));
  } else if (opened.kind == operation_kind::call) {
    post({run_tag(without_color(opened.name), opened.key), "",
          std::make_shared<event>(events::cancelled{})});
  }
  conclude(target, opened, tl::unexpected{fault{"cancelled", std::move(why)}});
}

}  // namespace quipu::flow
