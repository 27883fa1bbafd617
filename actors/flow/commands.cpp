#include <fmt/format.h>

#include "actors/flow/decider.hpp"
#include "messages/flow/codec.hpp"
#include "messages/spelling.hpp"

// What workers say. An error returned here breaks the protocol, and halts the run.

namespace quipu::flow {
namespace {

constexpr std::size_t most_operations = 100'000;
constexpr std::size_t most_open_operations = 1024;
constexpr std::size_t most_open_bytes = 8_MiB;
constexpr std::size_t most_events = 1'000'000;
constexpr std::size_t message_bytes = 2_KiB;
constexpr std::uint32_t usual_attempts = 10;
constexpr retry_policy transaction_retries{.delay = std::chrono::milliseconds{4},
                                           .max_delay = std::chrono::seconds{1}};

auto breach(std::string message) {
  return fail(error_code::invalid, std::move(message));
}

/// Cuts a worker's text to size, between two characters.
void tame(std::string& text, std::size_t most_bytes) {
  if (!is_utf8(text)) {
    text = in_quotes(text);
  }
  for (text.resize(std::min(text.size(), most_bytes)); !is_utf8(text);) {
    text.pop_back();
  }
}

/// A worker that cannot join Tickets sends a list of them. Joining costs more as the result grows,
/// so its size is checked on the way.
result<std::string> join_tickets(std::string_view list) {
  ticket joined;
  std::string text;
  while (!list.empty()) {
    const std::string_view part = list.substr(0, list.find(',', ticket_bytes));
    list.remove_prefix(std::min(list.size(), part.size() + 1));
    const auto added =
        ticket::parse(part).and_then([&](const ticket& more) { return joined.join(more); });
    if (!added) {
      return fail(added.error());
    }
    text = text_of(joined);
    if (text.size() > ticket_bytes) {
      return breach("its Ticket is too long");
    }
  }
  return text;
}

result<> normalize(command& given) {
  tame(given.why.code, limits::name_bytes);
  tame(given.why.message, message_bytes);
  if (given.value.empty()) {
    given.value = "null";
  }
  if (given.name.size() > limits::tag_bytes || !is_utf8(given.name)) {
    return check_label("name", given.name);
  }
  return join_tickets(given.ticket).map([&](std::string text) { given.ticket = std::move(text); });
}

std::string describe(std::optional<operation_kind> kind, const std::string& name) {
  if (!kind) {
    return "nothing";
  }
  return fmt::format("{}{}", name_of(*kind), name.empty() ? "" : " " + in_quotes(name));
}

fault mismatch(const run& target, const command& given) {
  const auto* logged = given.position < target.operations.size()
                           ? &target.operations[given.position].opened
                           : nullptr;
  return {"mismatch",
          fmt::format(
              "at position {} the history has {}, and the code does {}: bring back the code "
              "that began the run, or cancel it",
              given.position, logged == nullptr ? "nothing" : describe(logged->kind, logged->name),
              describe(given.kind, given.name))};
}

/// The own name of a store, a queue or a flow, which one entry can reach only in the run's color.
result<std::string> local_name(const events::opened& opened, const std::string& color) {
  const std::string_view what = is_on_object(opened.kind) ? "store"
                                : is_effect(opened.kind)  ? "queue"
                                                          : "flow";
  return parse_book(opened.name, what).and_then([&](book_name parsed) -> result<std::string> {
    if (parsed.color != color) {
      return breach(fmt::format("a run in the color '{}' cannot reach the {} {}: use {}@{}", color,
                                what, in_quotes(opened.name), parsed.book, color));
    }
    return std::move(parsed.book);
  });
}

bool has_value(operation_kind kind) {
  using enum operation_kind;
  return kind == call || kind == send || kind == put || kind == patch || kind == merge ||
         kind == push;
}

result<> check_arguments(const command& given, const events::opened& opened,
                         const std::string& color) {
  using enum operation_kind;
  const operation_kind kind = opened.kind;
  result<> checked = has_value(kind) ? check_value("the value", given.value) : result<>{};
  if (checked && (is_on_object(kind) || kind == ack)) {
    checked = check_label(kind == ack ? "receipt" : "key", given.key);
  }
  if (checked && (kind == call || kind == send || kind > commit)) {
    checked = local_name(opened, color).map([](const std::string&) {});
  } else if (checked && (kind == signal || kind == lock || kind == unlock)) {
    checked = check_label("name", given.name);
  } else if (checked && (kind == commit || kind == abort) && opened.transaction.empty()) {
    checked = breach("only a transaction can commit or abort");
  }
  return checked;
}

}  // namespace

void decider::take(const run_ptr& target, report& told) {
  schedule_.renew_lease(target->tag, tenure_.now());
  target->seen = std::min(told.seen, target->history.size());
  for (command& each : told.commands) {
    if (target->status != run_status::running || target->ending) {
      break;
    }
    if (const auto obeyed = normalize(each).and_then([&] { return obey(target, each, told.seen); });
        !obeyed) {
      move(target, {run_status::halted,
                    {fault_of(obeyed.error()).code,
                     fmt::format("the command '{}' at position {} was refused: {}",
                                 command_names.at(raw(each.type)), each.position,
                                 obeyed.error().message)}});
    }
    if (&each != &told.commands.back() && journal_.is_full()) {
      decide(target);
    }
  }
  decide(target);
}

result<> decider::obey(const run_ptr& target, command& given, std::uint32_t seen) {
  switch (given.type) {
  case command_type::open:
    return open(target, given);
  case command_type::result:
  case command_type::failure:
    return take_outcome(target, given);
  case command_type::suspend:
    suspend(target, given.keep, seen);
    break;
  case command_type::finish:
    return check_value("the result", given.value).map([&] {
      target->ending = {.status = run_status::done,
                        .value = std::move(given.value),
                        .ticket = std::move(given.ticket)};
    });
  case command_type::fail:
    given.why.code = given.why.code.empty() ? "terminal" : given.why.code;
    target->ending = {.status = target->cancelled ? run_status::cancelled : run_status::failed,
                      .why = std::move(given.why),
                      .ticket = std::move(given.ticket)};
    break;
  case command_type::crash:
    crash(target, std::move(given.why.message));
    break;
  case command_type::mismatch:
    move(target, {run_status::halted, mismatch(*target, given)});
    break;
  case command_type::release:
    move(target, {run_status::pending});
    break;
  }
  return {};
}

result<> decider::open(const run_ptr& target, command& given) {
  const std::size_t count = target->operations.size();
  if (!given.kind || given.position > count) {
    return breach(fmt::format("it needs a kind, and the next position is {}", count));
  }
  if (given.position < count) {
    const events::opened& logged = target->operations[given.position].opened;
    if (logged.kind != given.kind || logged.name != given.name) {
      move(target, {run_status::halted, mismatch(*target, given)});
    }
    return {};
  }
  if (count >= most_operations || target->events >= most_events) {
    return breach(fmt::format("a run can have {} operations and {} events: go on in a child",
                              most_operations, most_events));
  }
  events::opened opened{given.position, *given.kind, given.name};
  const auto prepared = prepare(*target, given, opened);
  record(target, std::move(opened));
  if (prepared) {
    begin_operation(target, given.position, given);
  } else {
    record(target, events::failed{given.position, fault_of(prepared.error())});
  }
  return {};
}

/// An error here is the operation's outcome.
result<> decider::prepare(const run& target, const command& given, events::opened& opened) {
  const operation_kind kind = opened.kind;
  opened.transaction = target.started().transaction;
  if (opened.transaction.empty() && given.transaction) {
    opened.transaction = operation_key(target.started().key, *given.transaction);
  }
  if (target.open.size() >= most_open_operations ||
      (is_effect(kind) && target.open_bytes > most_open_bytes)) {
    return fail(error_code::too_large,
                fmt::format("a run can wait for {} operations, of {} bytes, at once: make the rest "
                            "later",
                            most_open_operations, most_open_bytes));
  }
  if (auto checked = check_arguments(given, opened, tenure_.context().color()); !checked) {
    return checked;
  }
  if (has_body(kind)) {
    opened.due = log_time{};
  } else if (kind == operation_kind::call || kind == operation_kind::send) {
    opened.key = tenure_.random_key();
  } else if (is_effect(kind)) {
    opened.key = is_on_object(kind) || kind == operation_kind::ack ? given.key : "";
    opened.value = has_value(kind) ? given.value : "";
    opened.ticket = given.ticket;
  } else if (kind == operation_kind::begin) {
    const duration most =
        given.try_number > 1 ? transaction_retries.pause_after(given.try_number - 1) : duration{};
    opened.due = tenure_.now() + duration{tenure_.context().random() % (most.count() + 1)};
  } else if (kind == operation_kind::sleep || !given.duration.empty()) {
    return parse_duration(given.duration).map([&](duration span) {
      opened.due = tenure_.now() + span;
    });
  }
  return {};
}

// An outcome for a try that has ended is a repeat.
result<> decider::take_outcome(const run_ptr& target, command& given) {
  if (given.position >= target->operations.size() ||
      !has_body(target->operations[given.position].opened.kind)) {
    return breach("there is no step at that position");
  }
  const operation& step = target->operations[given.position];
  if (step.status != run_status::running) {
    return {};
  }
  if (given.type == command_type::failure) {
    take_failure(target, step, given);
    return {};
  }
  // Only the function reads a step's result, and it may have gone on with it already.
  if (given.value.size() > value_bytes || !is_utf8(given.value)) {
    return breach(fmt::format("a step's result must be UTF-8 of at most {} bytes", value_bytes));
  }
  record(target, events::done{given.position, std::move(given.value), std::move(given.ticket),
                              target->attempts});
  return {};
}

void decider::take_failure(const run_ptr& target, const operation& step, command& given) {
  if (given.try_number != step.tries) {
    return;
  }
  const std::uint32_t attempts =
      given.retry.attempts.value_or(step.opened.kind == operation_kind::undo ? 0 : usual_attempts);
  if (!given.why.code.empty()) {
    record(target, events::failed{given.position, std::move(given.why)});
  } else if ((attempts != 0 && step.tries >= attempts) || target->events >= most_events) {
    record(target, events::failed{given.position, {"exhausted", std::move(given.why.message)}});
  } else {
    record(target, events::wait{given.position,
                                {"error", std::move(given.why.message)},
                                tenure_.now() + given.retry.pause_after(step.tries)});
  }
}

void decider::suspend(const run_ptr& target, bool keep, std::uint32_t seen) {
  const bool has_work = target->actionable > seen || target->has_running(operation_kind::step) ||
                        target->has_running(operation_kind::undo);
  if (!has_work && target->open.empty()) {
    return crash(target,
                 "the function waits for something that is not an operation of its context");
  }
  target->kept = keep;
  move(target, {has_work ? run_status::pending : run_status::waiting});
}

}  // namespace quipu::flow
