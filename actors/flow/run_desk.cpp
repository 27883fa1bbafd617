#include "actors/flow/run_desk.hpp"

#include <fmt/format.h>

#include "messages/flow/codec.hpp"
#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

constexpr std::size_t view_step_bytes = 2_MiB;

bool is_at_rest(const run& target) {
  return is_final(target.status) || target.status == run_status::halted;
}

/// A repeat of a request that has taken effect changes nothing.
bool may_change(const run& target, const run_request& asked) {
  if (!target.exists()) {
    return asked.action == run_action::start;
  }
  const bool is_repeat = asked.action == run_action::signal && !asked.token.empty() &&
                         target.signal_tokens.contains(asked.token);
  return asked.action != run_action::describe && !is_final(target.status) && !is_repeat;
}

bool are_same_json(std::string_view one, std::string_view other) {
  if (one == other) {
    return true;
  }
  const auto first = exact_json::parse(one);
  const auto second = exact_json::parse(other);
  return first && second && first->equals(*second);
}

step_view step_of(const operation& each) {
  const events::opened& opened = each.opened;
  const bool has_child = opened.kind == operation_kind::call || opened.kind == operation_kind::send;
  return {opened.position, opened.kind, opened.name, each.status,
          each.tries,      each.seq,    each.error,  has_child ? opened.key : ""};
}

message describe_run(const run& target, std::uint32_t from, bool is_new) {
  const events::started& origin = target.started();
  run_view view{.status = target.status,
                .is_new = is_new,
                .result = target.result,
                .error = target.error,
                .version = target.version,
                .attempts = target.attempts,
                .parent_flow = std::string{flow_in(origin.parent)},
                .parent_id = std::string{id_in(origin.parent)},
                .created = origin.time,
                .updated = target.updated,
                .ticket = ticket_from(target.ticket)};
  std::size_t position = from;
  for (std::size_t bytes = 0; position < target.operations.size() && bytes < view_step_bytes;
       ++position) {
    const step_view& added = view.steps.emplace_back(step_of(target.operations[position]));
    bytes += 128 + added.name.size() + added.error.message.size();
  }
  view.next = position < target.operations.size() ? position : 0;
  return encode(view);
}

}  // namespace

void run_desk::take(const incoming_call& call, run_request asked) {
  const std::string tag = run_tag(asked.flow, asked.id);
  runs_.with(tag, [this, call, asked = std::move(asked)](const result<run_ptr>& found) mutable {
    if (!found) {
      return call.answer(fail(found.error()));
    }
    const run_ptr& target = *found;
    const bool starts = asked.action == run_action::start;
    if (starts && target->exists()) {
      compare_input(call, target, std::move(asked));
    } else if (auto acted = act(target, asked)) {
      journal_.end_decision();
      answer_or_wait(target, {call, asked.from, starts});
    } else {
      refuse(call, std::move(acted.error()));
    }
  });
}

result<> run_desk::act(const run_ptr& target, run_request& asked) {
  if (auto space = tenure_.check_space(); !space && may_change(*target, asked)) {
    return space;
  }
  if (asked.action == run_action::start) {
    return decider_.start(target, {.value = std::move(asked.value),
                                   .ticket = text_of(asked.position),
                                   .version = std::move(asked.version),
                                   .token = std::move(asked.token)});
  }
  if (!target->exists()) {
    return fail(
        error_code::absent,
        fmt::format("the flow {} has no run {}: it was never started, or its retention is over",
                    in_quotes(asked.flow), in_quotes(asked.id)));
  }
  if (asked.action == run_action::signal) {
    return decider_.signal(target, {std::move(asked.name), std::move(asked.value),
                                    text_of(asked.position), std::move(asked.token)});
  }
  if (asked.action == run_action::cancel) {
    decider_.cancel(target, asked.force);
  } else if (asked.action == run_action::resume) {
    decider_.resume(target, asked.version);
  }
  return {};
}

void run_desk::compare_input(const incoming_call& call, const run_ptr& target, run_request asked) {
  const auto compare = [this, call, target,
                        asked = std::move(asked)](const result<std::vector<event>>& first) {
    const auto* origin =
        first && !first->empty() ? std::get_if<events::started>(&first->front()) : nullptr;
    if (origin == nullptr) {
      refuse(call, first ? error{error_code::unavailable, "the run is being collected: try again"}
                         : first.error());
    } else if (are_same_json(origin->value, asked.value)) {
      answer_or_wait(target,
                     {call, asked.from, !asked.token.empty() && asked.token == origin->token});
    } else {
      refuse(call, {error_code::refused,
                    fmt::format("the run {} was started with another input: choose a new id",
                                in_quotes(asked.id))});
    }
  };
  journal_.when_durable([this, target, compare] { runs_.read_history(target, 0, 1, compare); });
}

void run_desk::answer_or_wait(const run_ptr& target, viewer owed) {
  const instant until = owed.call.wait_until;
  if (is_at_rest(*target) || until <= tenure_.context().now()) {
    return answer(target, owed);
  }
  const auto [added, unused] =
      waiters_.try_emplace({target->tag, ++serial_}, std::move(owed), tenure_);
  added->second.timeout.set(until, [this, key = added->first] {
    const viewer late = std::move(waiters_.extract(key).mapped().owed);
    runs_.with(key.first, [this, late](const result<run_ptr>& found) {
      if (found && (*found)->exists()) {
        answer(*found, late);
      } else {
        late.call.answer(
            fail(found ? error{error_code::absent, "the run has been collected"} : found.error()));
      }
    });
  });
}

void run_desk::note(const run_ptr& settled) {
  if (!is_at_rest(*settled)) {
    return;
  }
  auto each = waiters_.lower_bound({settled->tag, 0});
  while (each != waiters_.end() && each->first.first == settled->tag) {
    answer(settled, each->second.owed);
    each = waiters_.erase(each);
  }
}

// An unfinished run may have moved on by the time that what it is now is durable.
void run_desk::answer(const run_ptr& target, const viewer& owed) {
  std::optional<message> view;
  if (!is_final(target->status)) {
    view = describe_run(*target, owed.from, owed.is_new);
  }
  journal_.when_confirmed(owed.call.consistency, [target, owed, view](const result<>& confirmed) {
    owed.call.answer(confirmed.map(
        [&] { return view ? *view : describe_run(*target, owed.from, owed.is_new); }));
  });
}

void run_desk::refuse(const incoming_call& call, error why) {
  journal_.when_confirmed(call.consistency,
                          [call, why = std::move(why)](const result<>& confirmed) {
                            call.answer(fail(confirmed ? why : confirmed.error()));
                          });
}

}  // namespace quipu::flow
