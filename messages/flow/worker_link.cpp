#include "messages/flow/worker_link.hpp"

#include <algorithm>

namespace quipu::flow {
namespace {

/// An exchange, and one report in it, each end with what takes them past this size.
constexpr std::size_t exchange_bytes = 256_KiB;
constexpr retry_policy exchange_retries{.delay = std::chrono::milliseconds{50},
                                        .max_delay = std::chrono::seconds{2}};

/// Moves the first commands out, and adds their size to `bytes`.
report take_part(report& whole, std::size_t& bytes) {
  auto end = whole.commands.begin();
  std::size_t taken = 0;
  while (end != whole.commands.end() && taken < exchange_bytes) {
    taken += size_of(*end++);
  }
  report part{
      whole.of, whole.seen, {std::move_iterator{whole.commands.begin()}, std::move_iterator{end}}};
  whole.commands.erase(whole.commands.begin(), end);
  bytes += taken + exchange_bytes / most_reports + part.of.run.size();
  return part;
}

}  // namespace

worker_link::worker_link(exchange poll, transport send, listener told)
    : poll_{std::move(poll)}, send_{std::move(send)}, told_{std::move(told)} {}

auto worker_link::find(const attempt_id& attempt) -> held_attempt* {
  const auto found = held_.find(attempt.key);
  return found != held_.end() && found->second.next.of.number == attempt.number ? &found->second
                                                                                : nullptr;
}

void worker_link::queue(const attempt_id& attempt, command next) {
  if (held_attempt* held = find(attempt); held != nullptr && !held->ended) {
    held->ended = ends_attempt(next.type);
    held->next.commands.push_back(std::move(next));
    want(*held);
  }
}

void worker_link::note_seen(const attempt_id& attempt, std::uint32_t seen, bool wants_more) {
  if (held_attempt* held = find(attempt)) {
    held->next.seen = seen;
    if (wants_more) {
      want(*held);
    }
  }
}

bool worker_link::is_quiet(const attempt_id& attempt) const {
  const auto found = held_.find(attempt.key);
  return found != held_.end() && !found->second.unanswered && found->second.next.commands.empty();
}

void worker_link::want(held_attempt& attempt) {
  if (!attempt.unanswered && !std::exchange(attempt.wanted, true)) {
    wanted_.push_back(attempt.next.of.key);
  }
}

instant worker_link::work(instant now) {
  if (std::exchange(must_pause_, false)) {
    paused_until_ = now + exchange_retries.pause_after(failures_);
  }
  if (now < paused_until_) {
    return paused_until_;
  }
  if (now >= renew_at_) {
    renew_at_ = now + poll_.lease / 6;
    renew_leases();
  }
  for (auto& each : std::exchange(failed_, {})) {
    send(std::move(each));
  }
  send_reports();
  poll();
  if (must_pause_) {
    return now;
  }
  return held_.empty() ? instant::max() : renew_at_;
}

void worker_link::renew_leases() {
  for (auto& [key, attempt] : held_) {
    if (!std::exchange(attempt.reported_lately, false)) {
      want(attempt);
    }
  }
}

void worker_link::send_reports() {
  std::shared_ptr<exchange> batch;
  std::size_t bytes = 0;
  for (const std::string& key : std::exchange(wanted_, {})) {
    const auto found = held_.find(key);
    if (found == held_.end() || !std::exchange(found->second.wanted, false)) {
      continue;
    }
    if (!batch) {
      batch = std::make_shared<exchange>(exchange{
          .worker = poll_.worker, .lease = poll_.lease, .calls_endpoints = poll_.calls_endpoints});
    }
    found->second.unanswered = found->second.reported_lately = true;
    batch->reports.push_back(take_part(found->second.next, bytes));
    if (bytes >= exchange_bytes) {
      bytes = 0;
      send(std::exchange(batch, nullptr));
    }
  }
  if (batch) {
    send(std::move(batch));
  }
}

void worker_link::send(std::shared_ptr<exchange> reports) {
  const exchange& sent = *reports;
  send_(sent, [this, alive = std::weak_ptr{alive_},
               reports = std::move(reports)](result<exchange_reply> reply) {
    if (alive.expired()) {
      return;
    }
    if (!reply) {
      failed_.push_back(reports);
      note_failure(reply.error());
      return;
    }
    for (const report& each : reports->reports) {
      if (held_attempt* held = find(each.of)) {
        held->unanswered = false;
        if (!held->next.commands.empty()) {
          want(*held);
        }
      }
    }
    receive(*reply);
  });
}

void worker_link::poll() {
  const std::size_t capacity = taking_ ? poll_.take : 0;
  const auto room = static_cast<std::uint32_t>(
      std::min<std::size_t>(capacity - std::min(capacity, held_.size()), most_tasks));
  if (polling_ && (*polling_ == 0) == (room == 0)) {
    return;
  }
  polling_ = room;
  exchange asked = poll_;
  asked.take = room;
  send_(std::move(asked),
        [this, alive = std::weak_ptr{alive_}, number = ++polls_](result<exchange_reply> reply) {
          if (alive.expired()) {
            return;
          }
          if (number == polls_) {
            polling_.reset();
          }
          reply ? receive(*reply) : note_failure(reply.error());
        });
}

void worker_link::receive(exchange_reply& reply) {
  failures_ = 0;
  if (reply.colors.size() > poll_.known_colors) {
    poll_.known_colors = reply.colors.size();
    told_.on_colors(reply.colors);
  }
  for (delivery& each : reply.deliveries) {
    const auto found = held_.find(each.to.key);
    if (each.task && (found == held_.end() || found->second.next.of.number < each.to.number)) {
      held_[each.to.key] = {.next = {each.to}, .reported_lately = true};
    } else if (each.task || find(each.to) == nullptr) {
      continue;
    } else if (each.over) {
      held_.erase(found);
    }
    told_.on_delivery(each, reply.ticket);
  }
}

void worker_link::note_failure(const error& why) {
  if (!std::exchange(must_pause_, true) && ++failures_ == 1 && told_.on_failure) {
    told_.on_failure(why);
  }
}

}  // namespace quipu::flow
