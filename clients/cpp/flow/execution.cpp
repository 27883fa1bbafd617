#include "clients/cpp/flow/execution.hpp"

#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

constexpr unsigned most_unwindings = 16;
constexpr std::size_t sent_text_bytes = 4_KiB;

/// Unwinds a function whose execution is dropped. Catching it achieves nothing.
struct abandoned {};

/// Of the exception that is being handled. It has a code only if it is terminal.
fault current_fault() {
  try {
    throw;
  } catch (const terminal& why) {
    return {why.code().empty() ? "terminal" : why.code(),
            std::string{why.what()}.substr(0, sent_text_bytes)};
  } catch (const std::exception& why) {
    return {"", std::string{why.what()}.substr(0, sent_text_bytes)};
  } catch (...) {
    return {"", "an exception of an unknown type"};
  }
}

std::string within_limit(std::string value) {
  if (value.size() > value_bytes) {
    throw terminal{check_value("a value", value).error().message, "too_large"};
  }
  return value;
}

struct body_run {
  step_info step;
  command outcome;

  void run(const step_body& body) {
    try {
      outcome.value = within_limit(body(step));
      outcome.type = command_type::result;
    } catch (...) {
      outcome.why = current_fault();
      outcome.type = command_type::failure;
    }
  }
};

}  // namespace

execution::execution(const workflow& function, worker_link& link, const body_runner& run_body)
    : function_{function}, link_{link}, run_body_{run_body} {}

execution::~execution() {
  if (seen_ > 0 && !fiber_.has_ended()) {
    abandonment_ = 1;
    fiber_.resume();
  }
}

void execution::run_function() {
  try {
    ending_ = call_function();
  } catch (...) {
    ending_ = {.type = command_type::crash, .why = current_fault()};
  }
}

command execution::call_function() {
  try {
    return {.type = command_type::finish,
            .value = within_limit(function_(run_context{*this}, input_))};
  } catch (const terminal&) {
    fault why = current_fault();
    for (; !compensations_.empty(); compensations_.pop_back()) {
      try {
        compensations_.back()();
      } catch (const terminal&) {
        // The history has the error, and the other compensations are still owed.
        continue;
      }
    }
    return {.type = command_type::fail, .why = std::move(why)};
  }
}

// A function that will not unwind, or is unwinding already, is left where it is for good.
void execution::check_not_abandoned() {
  if (!fiber_.is_current()) {
    throw terminal{"a run's context can be used only by its function, and not in a step",
                   "invalid"};
  }
  if (abandonment_ == 0) {
    return;
  }
  if (++abandonment_ > most_unwindings || std::uncaught_exceptions() > 0) {
    fiber_.yield();
  }
  throw abandoned{};
}

auto execution::make(command opening, step_body body, const retry_policy& retry) -> slot_ptr {
  check_not_abandoned();
  opening.value = within_limit(std::move(opening.value));
  if (opening.name.size() + opening.key.size() > sent_text_bytes) {
    throw terminal{"a name or a key is too long", "too_large"};
  }
  opening.position = made_++;
  const auto slot = std::make_shared<operation_slot>(std::move(opening), std::move(body), retry);
  slots_.emplace_hint(slots_.end(), slot->opening.position, slot);
  return unsent_.emplace_back(slot);
}

void execution::wait_until(const std::function<bool()>& is_over) {
  for (check_not_abandoned(); !is_over(); check_not_abandoned()) {
    fiber_.yield();
  }
}

void execution::resume() {
  if (!fiber_.has_ended()) {
    fiber_.resume();
  }
}

void execution::begin_attempt(const attempt_id& attempt) {
  attempt_ = attempt;
  is_reporting_ = true;
  is_suspended_ = false;
}

void execution::apply(delivery& told, const ticket& position) {
  if (!is_reporting_ || told.from > seen_) {
    return;
  }
  delivered_ = position;
  const std::size_t end = told.from + told.events.size();
  has_more_ = end >= seen_ ? told.more : has_more_;
  while (is_reporting_ && seen_ < end) {
    std::visit([this](auto& each) { on(each); }, told.events[seen_++ - told.from]);
  }
  link_.note_seen(attempt_, seen_, has_more_);
  proceed();
}

void execution::on(events::started& happened) {
  input_ = std::move(happened.value);
  first_seq_ = happened.seq;
  position_ = ticket_from(happened.ticket);
  resume();
}

void execution::on(const events::opened& happened) {
  const auto found = slots_.find(happened.position);
  if (found == slots_.end()) {
    return end_attempt({.type = command_type::mismatch, .position = happened.position});
  }
  const command& made = found->second->opening;
  if (made.kind != happened.kind || made.name != happened.name) {
    return end_attempt({command_type::mismatch, happened.position, made.kind, made.name});
  }
  found->second->is_opened = true;
}

void execution::on(const events::run& happened) {
  if (const auto found = slots_.find(happened.position); found != slots_.end()) {
    found->second->due_try = happened.number;
    found->second->seq = happened.seq;
    due_.push_back(found->second);
  }
}

void execution::on(const events::wait& happened) {
  if (const auto found = slots_.find(happened.position); found != slots_.end()) {
    found->second->due_try = 0;
  }
}

void execution::on(events::done& happened) {
  std::ignore = position_.join(ticket_from(happened.ticket));
  if (const auto ended = slots_.extract(happened.position);
      ended && ended.mapped()->ended_as == 0) {
    if (!happened.value.empty()) {
      ended.mapped()->value = std::move(happened.value);
    }
    end_operation(*ended.mapped());
  }
}

void execution::on(events::failed& happened) {
  std::ignore = position_.join(ticket_from(happened.ticket));
  if (const auto ended = slots_.extract(happened.position);
      ended && ended.mapped()->ended_as == 0) {
    ended.mapped()->why = std::move(happened.why);
    end_operation(*ended.mapped());
  }
}

void execution::end_operation(operation_slot& slot) {
  slot.ended_as = ++ended_;
  slot.due_try = 0;
  resume();
}

void execution::wind_down() {
  is_winding_down_ = true;
  proceed();
}

void execution::proceed() {
  if (!is_reporting_ || (has_more_ && !is_winding_down_)) {
    return;
  }
  if (!is_winding_down_) {
    for (const slot_ptr& each : std::exchange(unsent_, {})) {
      send_open(each);
    }
    for (const slot_ptr& each : std::exchange(due_, {})) {
      start_body(each);
    }
  }
  if (running_ > 0) {
    return;
  }
  if (ending_ && unsent_.empty() && !has_more_) {
    ending_->ticket = text_of(position_);
    end_attempt(std::move(*ending_));
  } else if (is_winding_down_) {
    end_attempt({.type = command_type::release});
  } else if (link_.is_quiet(attempt_)) {
    is_suspended_ = true;
    end_attempt({.type = command_type::suspend, .keep = true});
  }
}

void execution::send_open(const slot_ptr& slot) {
  command& opening = slot->opening;
  std::string value = std::move(opening.value);
  if (slot->is_opened) {
    return;
  }
  command sent = opening;
  sent.ticket = value.empty() ? "" : text_of(position_);
  sent.value = std::move(value);
  link_.queue(attempt_, std::move(sent));
  if (seen_ == 1 && opening.position == 0 && opening.kind == operation_kind::step) {
    on(events::run{0, 1, first_seq_});
  }
}

void execution::start_body(const slot_ptr& slot) {
  if (slot->due_try <= slot->begun_try || slot->ended_as > 0) {
    return;
  }
  slot->begun_try = slot->due_try;
  ++running_;
  std::ignore = delivered_.join(position_);
  const std::uint32_t position = slot->opening.position;
  const auto made = std::make_shared<body_run>(
      step_info{operation_key(attempt_.key, position), slot->seq, slot->begun_try, delivered_},
      command{.position = position, .try_number = slot->begun_try, .retry = slot->retry});
  run_body_([made = made.get(), body = &slot->body] { made->run(*body); },
            [self = shared_from_this(), slot, made, given = delivered_] {
              self->take_outcome(*slot, std::move(made->outcome),
                                 made->step.position == given ? ticket{} : made->step.position);
            });
}

void execution::take_outcome(operation_slot& slot, command outcome, const ticket& reached) {
  --running_;
  if (!is_reporting_) {
    return;
  }
  const bool has_result = outcome.type == command_type::result;
  if (has_result) {
    slot.value = outcome.value.empty() ? "null" : outcome.value;
    outcome.ticket = text_of(reached);
    std::ignore = position_.join(reached);
  }
  link_.queue(attempt_, std::move(outcome));
  // With no other operation open, nothing can come before this result in the history.
  if (has_result && made_ - ended_ == 1 && slot.ended_as == 0) {
    end_operation(slot);
  }
  proceed();
}

void execution::end_attempt(command last) {
  link_.queue(attempt_, std::move(last));
  is_reporting_ = false;
}

}  // namespace quipu::flow
