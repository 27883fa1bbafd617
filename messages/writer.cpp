#include "messages/writer.hpp"

#include <fmt/format.h>

#include "messages/failure.hpp"
#include "messages/session.hpp"
#include "messages/spelling.hpp"
#include "messages/submission.hpp"
#include "messages/validation.hpp"

namespace quipu {
namespace {

constexpr std::size_t submission_bytes = 64_KiB;
constexpr std::size_t narrowest_window_bytes = 32_KiB;
constexpr std::size_t window_growth_divisor = 32;

bool needs_space(const entry& request) {
  return record_count(request) > 0 && !request.frees_space;
}

error guard_failure(const entry& request, wire::Outcome::Reader outcome) {
  // Under a fingerprint of the caller's own, the first request may have had other guards.
  if (outcome.getRepeated() && request.fingerprint) {
    return {error_code::condition_failed,
            "a guard failed for the first request with the idempotency key " +
                in_quotes(request.idempotency_key),
            seqnum{outcome.getSeq()}, outcome.getGuard()};
  }
  const guard& failed = request.guards.at(outcome.getGuard());
  const std::string stream =
      failed.tag.empty() ? "book " + in_quotes(failed.book) : "tag " + in_quotes(failed.tag);
  return {error_code::condition_failed,
          fmt::format("the last record of {} is {}, not {}", stream, outcome.getSeq(),
                      raw(failed.last)),
          seqnum{outcome.getSeq()}, outcome.getGuard()};
}

result<receipt> meaning_of(wire::Outcome::Reader outcome, const entry& request,
                           const ticket& position) {
  const log_time time = log_time_at(outcome.getTime());
  switch (outcome.getVerdict()) {
  case wire::Verdict::ACCEPTED:
    return receipt{seqnum{outcome.getSeq()}, time, position, outcome.getRepeated()};
  case wire::Verdict::GUARD_FAILED:
    return fail(guard_failure(request, outcome));
  case wire::Verdict::LATE:
    return fail(error_code::deadline_passed,
                "the entry was ordered after its deadline, at " + format_time(time));
  default:
    return fail(reuse_of(request.idempotency_key));
  }
}

}  // namespace

error reuse_of(std::string_view key) {
  return {error_code::key_reused, "the idempotency key " + in_quotes(key) +
                                      " was used for another request: choose a new one"};
}

void writer::add(entry request, instant deadline, callback<receipt> done) {
  auto bytes = check(request);
  if (!bytes) {
    done(fail(std::move(bytes.error())));
  } else if (pending_bytes_ > session::backlog_bytes) {
    done(fail(error_code::overloaded, "too many writes are waiting: slow down, and try again"));
  } else {
    pending_bytes_ += *bytes;
    entries_.push_back({std::move(request), *bytes, deadline, std::move(done)});
  }
}

void writer::take_output(const std::optional<error>& no_space, std::vector<message>& output) {
  if (no_space) {
    refuse_unnumbered(*no_space, [](const pending& each) { return needs_space(each.request); });
  }
  if (id_ == writer_id{}) {
    if (busy() && !std::exchange(enrolling_, true)) {
      output.push_back(enrollment());
    }
    return;
  }
  // Callbacks may have added records since the refusal, and those wait for the next one.
  const auto refusable = [&] {
    return no_space && std::any_of(entries_.begin() + numbered_, entries_.end(),
                                   [](const pending& each) { return needs_space(each.request); });
  };
  while (can_send() && !refusable()) {
    output.push_back(next_submission());
  }
}

bool writer::can_send() const {
  return sent_ < std::min(entries_.size(), limits::writer_window) && sent_bytes_ < window_bytes_;
}

message writer::next_submission() {
  const writer_turn turn{id_, seen_ + sent_, seen_};
  std::vector<const entry*> packed;
  std::size_t bytes = 0;
  std::size_t items = 0;
  while (can_send() && bytes < submission_bytes) {
    const pending& next = entries_[sent_];
    items += std::max<std::size_t>(record_count(next.request), 1);
    if (items > limits::message_items) {
      break;
    }
    packed.push_back(&next.request);
    bytes += next.bytes;
    sent_bytes_ += next.bytes;
    numbered_ = std::max(numbered_, ++sent_);
  }
  return submission_of(turn, packed, bytes);
}

bool writer::receive(wire::Outcomes::Reader reply, const ticket& position) {
  if (writer_id{reply.getWriter()} != id_) {
    return true;
  }
  if (id_ == writer_id{}) {
    id_ = writer_id{reply.getOutcomes()[0].getSeq()};
    enrolling_ = false;
    return true;
  }
  std::uint64_t counter = reply.getFirstCounter();
  for (const auto outcome : reply.getOutcomes()) {
    if (outcome.getVerdict() == wire::Verdict::UNKNOWN_WRITER) {
      forget_writer({error_code::unavailable, "its writer expired before it was answered"});
      return true;
    }
    if (outcome.getVerdict() == wire::Verdict::OUT_OF_TURN || counter++ != seen_ || sent_ == 0) {
      return false;
    }
    finish_first(meaning_of(outcome, entries_.front().request, position));
  }
  return true;
}

void writer::finish_first(result<receipt> outcome) {
  const callback<receipt> done = std::move(entries_.front().done);
  pending_bytes_ -= entries_.front().bytes;
  sent_bytes_ -= entries_.front().bytes;
  window_bytes_ =
      std::min(window_bytes_ + entries_.front().bytes / window_growth_divisor, widest_window_bytes);
  entries_.pop_front();
  ++seen_;
  --numbered_;
  --sent_;
  if (done) {
    done(std::move(outcome));
  }
}

void writer::slow_down() {
  window_bytes_ = std::max(window_bytes_ / 4, narrowest_window_bytes);
}

void writer::start_over() {
  for (std::size_t index = 0; index < numbered_; ++index) {
    entries_[index].repeated = true;
  }
  sent_ = 0;
  sent_bytes_ = 0;
  enrolling_ = false;
}

// What only this connection has carried is known to be void, and goes to the next writer.
void writer::forget_writer(const error& why) {
  id_ = {};
  seen_ = numbered_ = sent_ = sent_bytes_ = 0;
  refuse_unnumbered(unknown_after(why),
                    [](const pending& each) { return each.repeated || !each.done; });
}

template <class Predicate>
void writer::refuse_unnumbered(const error& why, Predicate&& refused) {
  std::vector<callback<receipt>> told;
  const auto take = [&](pending& each) {
    if (!refused(each)) {
      return false;
    }
    pending_bytes_ -= each.bytes;
    if (each.done) {
      told.push_back(std::move(each.done));
    }
    return true;
  };
  entries_.erase(std::remove_if(entries_.begin() + numbered_, entries_.end(), take),
                 entries_.end());
  for (const auto& done : told) {
    done(fail(why));
  }
}

void writer::expire(instant now, const error& why) {
  if (entries_.empty() || entries_.front().deadline > now) {
    return;
  }
  for (std::size_t index = 0; index < numbered_ && entries_[index].deadline <= now; ++index) {
    if (const auto done = std::exchange(entries_[index].done, {})) {
      done(fail(unknown_after(why)));
    }
  }
  refuse_unnumbered(why, [&](const pending& each) { return each.deadline <= now; });
}

void writer::abandon(const error& why) {
  start_over();
  forget_writer(why);
  refuse_unnumbered(why, [](const pending&) { return true; });
}

}  // namespace quipu
