#include "actors/flow/steward.hpp"

#include "actors/flow/listing.hpp"
#include "actors/flow/settings.hpp"
#include "messages/flow/codec.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {

steward::steward(service_context& context, const receipt& fenced, const flow_meters& meters)
    : meters_{meters}, tenure_{context, fenced} {
  meters_.tenures.Increment();
  journal_.on_saved = [this](const run_ptr& saved) { runs_.note_saved(saved); };
  decider_.on_settled = [this](const run_ptr& settled) { note(settled); };
  const auto replay = [this](const record& each) {
    table_.replay(each.data);
    return true;
  };
  tenure_.read(table_tag, std::nullopt, replay, [this](const result<>& read) {
    if (!read) {
      return tenure_.end(read.error());
    }
    recover("");
  });
}

// It takes many steps, since the node's heartbeats share this thread.
void steward::recover(const std::string& after_key) {
  constexpr std::size_t rows_in_step = 4096;
  std::size_t count = 0;
  for (const auto& each : table_.rows_after(after_key)) {
    decider_.recover(each.first, each.second);
    if (++count == rows_in_step) {
      return tenure_.after_pause(std::chrono::microseconds{1},
                                 [this, last = each.first] { recover(last); });
    }
  }
  reaper_.look_by(tenure_.now());
  is_ready_ = true;
}

void steward::take(const incoming_call& call) {
  const auto checked_serve = [&](auto stored) {
    auto asked = decode(stored);
    if (const auto checked = check(asked); !checked) {
      call.answer(fail(checked.error()));
    } else if (journal_.is_crowded()) {
      call.answer(
          fail(error_code::overloaded, "too many writes are waiting: slow down, and try again"));
    } else {
      serve(call, std::move(asked));
    }
  };
  if (!call.request.visit<schema::Exchange, schema::RunRequest, schema::RunQuery,
                          schema::SettingsRequest>(checked_serve)) {
    call.answer(fail(error_code::invalid, "a call is of no known kind"));
  }
}

void steward::serve(const incoming_call& call, exchange asked) {
  if (const auto space = tenure_.check_space()) {
    dispatcher_.take(call, std::move(asked));
  } else {
    call.answer(fail(space.error()));
  }
}

// A write may have left a record for its idempotency key.
void steward::serve(const incoming_call& call, run_request asked) {
  if (asked.action != run_action::describe) {
    reaper_.note_ending(asked.flow);
  }
  desk_.take(call, std::move(asked));
}

void steward::serve(const incoming_call& call, const run_query& asked) {
  list_runs(tenure_, table_, asked, [this, call](const result<run_list>& found) {
    answer_confirmed(call, found.map([](const run_list& runs) { return encode(runs); }));
  });
}

// The nodes' fronts learn from `main` which other colors to poll.
void steward::serve(const incoming_call& call, const settings_request& asked) {
  const bool needs_space =
      asked.action != settings_action::show && asked.action != settings_action::retain;
  if (const auto space = tenure_.check_space(); needs_space && !space) {
    return call.answer(fail(space.error()));
  }
  service_context& context = tenure_.context();
  if (asked.action != settings_action::add_endpoint || context.color() == main_color) {
    return configure(call, asked);
  }
  session& main = context.log_of(std::string{main_color});
  main.advance(context.now());
  ask(main, settings_request{settings_action::announce_color, context.color()},
      tenure_.guarded([this, call, asked](const result<flow_settings>& announced) {
        announced ? configure(call, asked) : call.answer(fail(announced.error()));
      }));
}

void steward::configure(const incoming_call& call, const settings_request& asked) {
  const auto applied = apply_settings(table_, asked);
  journal_.end_decision();
  if (asked.action != settings_action::show) {
    reaper_.look_by(tenure_.now());
  }
  if (applied && asked.action == settings_action::add_endpoint) {
    dispatcher_.retry_halted({asked.flow, asked.callee.version});
  }
  answer_confirmed(call, applied.map([](const flow_settings& now) { return encode(now); }));
}

void steward::answer_confirmed(const incoming_call& call, result<message> reply) {
  journal_.when_confirmed(call.consistency,
                          [call, reply = std::move(reply)](const result<>& confirmed) {
                            call.answer(confirmed.and_then([&] { return reply; }));
                          });
}

void steward::note(const run_ptr& settled) {
  dispatcher_.note(settled);
  desk_.note(settled);
  if (is_final(settled->status)) {
    meters_.finished.Increment();
    reaper_.note_ending(flow_in(settled->tag));
  }
}

// Tasks are handed out only when an entry can go at once, so that each poll gets all that it can.
void steward::work() {
  const bool has_space = tenure_.check_space().has_value();
  log_time due = has_space ? decider_.work() : never;
  if (has_space && journal_.is_idle()) {
    dispatcher_.dispatch();
    due = std::min(due, decider_.work());
  }
  journal_.flush();
  runs_.shrink();
  if (due < timer_due_) {
    timer_due_ = due;
    const duration wait = std::clamp<duration>(due - tenure_.now(), {}, std::chrono::hours{1});
    timer_.set(tenure_.context().now() + wait, [this] { reset_timer(); });
  }
}

boost::json::object steward::inspect() const {
  return {{"fence", std::to_string(raw(tenure_.fence()))},
          {"table_rows", table_.size()},
          {"table_logged_bytes", table_.logged_bytes()},
          {"runs_in_memory", runs_.size()},
          {"running", schedule_.running()},
          {"halted", schedule_.halted().size()},
          {"workers", dispatcher_.workers()}};
}

}  // namespace quipu::flow
