#include "messages/queue/checks.hpp"

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::queues {
namespace {

constexpr std::size_t most_ticket_bytes = 8_KiB;

result<> check_span(std::string_view what, duration span) {
  if (span < duration::zero() || span > longest_span) {
    return fail(error_code::invalid,
                fmt::format("{} must be from 0 to {}", what, format_duration(longest_span)));
  }
  return {};
}

result<> check_lease(std::optional<duration> span) {
  if (span.value_or(duration::zero()) <= duration::zero()) {
    return fail(error_code::invalid, "lease must be a duration above 0, such as 30s");
  }
  return check_span("lease", *span);
}

result<> check_reason(std::string_view reason) {
  if (reason.size() > most_reason_bytes || !is_utf8(reason)) {
    return fail(error_code::invalid,
                fmt::format("a reason must be UTF-8 of up to {} bytes", most_reason_bytes));
  }
  return {};
}

result<> check_target(std::string_view what, std::string_view target, std::string_view queue) {
  if (target == queue || target.find('@') != std::string_view::npos) {
    return fail(
        error_code::invalid,
        fmt::format("{} must be another queue of the same color, named without @color", what));
  }
  return target.empty() ? result<>{} : check_name("queue", target);
}

result<> check_settlement(const queue_call& asked) {
  if (asked.verb > verb::release) {
    return fail(error_code::invalid, "a settlement is of no known kind");
  }
  if (asked.receipts.size() > most_at_once) {
    return check_count("the number of receipts", asked.receipts.size());
  }
  return check_reason(asked.reason).and_then([&] {
    return asked.verb == verb::extend ? check_lease(asked.span)
                                      : check_span("delay", asked.span.value_or(duration::zero()));
  });
}

result<> check_fields(const queue_call& asked) {
  switch (asked.kind) {
  case call_kind::claim:
    return check_count("max", asked.max).and_then([&] { return check_lease(asked.span); });
  case call_kind::settle:
    return check_settlement(asked);
  case call_kind::pin:
    return asked.receipts.size() == 1 ? result<>{}
                                      : fail(error_code::invalid, "a pin takes one receipt");
  case call_kind::peek:
    return check_count("max", asked.max);
  case call_kind::describe:
  case call_kind::purge:
  case call_kind::list:
    return {};
  case call_kind::redrive:
    return check_count("max", asked.max).and_then([&] {
      return check_target("to", asked.to, asked.queue);
    });
  default:
    return fail(error_code::invalid, "a call is of no known kind");
  }
}

}  // namespace

result<> check(const wrapping& around, std::size_t data_bytes) {
  if (data_bytes > limits::record_bytes || around.ticket.size() > most_ticket_bytes) {
    return fail(error_code::too_large,
                fmt::format("a message holds up to {} bytes, and a Ticket of up to {}",
                            limits::record_bytes, most_ticket_bytes));
  }
  if (const auto& from = around.dead_letter) {
    if (auto checked =
            check_name("queue", from->queue).and_then([&] { return check_reason(from->reason); });
        !checked) {
      return checked;
    }
  }
  return check_span("delay", around.delay).and_then([&] {
    return around.key.empty() ? result<>{} : check_label("key", around.key);
  });
}

result<> check(const settings& chosen, std::string_view queue) {
  if (chosen.shards == 0 || chosen.shards > most_shards) {
    return fail(error_code::invalid, fmt::format("shards must be from 1 to {}", most_shards));
  }
  return check_span("backoff", chosen.backoff)
      .and_then([&] { return check_span("max_backoff", chosen.max_backoff); })
      .and_then([&] { return check_target("dead_letter", chosen.dead_letter, queue); });
}

result<> check(const queue_call& asked) {
  if (asked.kind == call_kind::list && asked.queue.empty()) {
    return {};
  }
  return check_name("queue", asked.queue).and_then([&] { return check_fields(asked); });
}

result<> check_count(std::string_view what, std::size_t count) {
  if (count == 0 || count > most_at_once) {
    return fail(error_code::invalid,
                fmt::format("{} must be from 1 to {}, not {}", what, most_at_once, count));
  }
  return {};
}

error stale_receipt(const lease_receipt& held) {
  return {error_code::refused,
          fmt::format("the receipt {} is stale: its message was acknowledged or rejected, or its "
                      "lease ran out",
                      held.text())};
}

}  // namespace quipu::queues
