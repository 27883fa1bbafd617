#include "actors/flow/schedule.hpp"

namespace quipu::flow {

std::string lane_name(std::string_view flow, std::string_view version) {
  return std::string{flow}.append(1, '/').append(version);
}

void schedule::recover(const std::string& tag, const run_row& found, log_time now) {
  enter(tag, found, now);
  if (found.due != never) {
    timers_.emplace(found.due, tag);
  }
}

void schedule::update(const std::string& tag, const std::optional<run_row>& next, log_time now) {
  const auto* present = table_.find<run_row>(tag);
  if (present != nullptr ? next == *present : !next) {
    return;
  }
  const bool stays = present != nullptr && next && next->status == present->status &&
                     next->since == present->since && next->version == present->version;
  if (present != nullptr) {
    timers_.erase(std::pair{present->due, tag});
    if (!stays) {
      leave(tag, *present);
    }
  }
  if (!next) {
    nudged_.erase(tag);
    return table_.erase(tag);
  }
  if (!stays) {
    enter(tag, *next, now);
  }
  // The due time may have been the lease's as well.
  if (const auto held = leases_.find(tag); stays && held != leases_.end()) {
    timers_.emplace(held->second.timer, tag);
  }
  if (next->due != never) {
    timers_.emplace(next->due, tag);
  }
  table_.put(tag, *next);
}

void schedule::enter(const std::string& tag, const run_row& entered, log_time now) {
  if (entered.status == run_status::pending) {
    ready_[lane_name(flow_in(tag), entered.version)].emplace(entered.since, tag);
  } else if (entered.status == run_status::running) {
    const log_time until = now + entered.lease;
    leases_[tag] = {entered.lease, until, until};
    timers_.emplace(until, tag);
    ++running_[lane_name(flow_in(tag), entered.version)];
  } else if (entered.status == run_status::halted) {
    halted_.insert(tag);
  }
}

void schedule::leave(const std::string& tag, const run_row& left) {
  if (left.status == run_status::pending) {
    unqueue(tag, left);
  } else if (const auto held = leases_.extract(tag)) {
    timers_.erase(std::pair{held.mapped().timer, tag});
    if (const auto count = running_.find(lane_name(flow_in(tag), left.version));
        --count->second == 0) {
      running_.erase(count);
    }
  } else {
    halted_.erase(tag);
  }
}

void schedule::unqueue(const std::string& tag, const run_row& pending) {
  if (const auto lane = ready_.find(lane_name(flow_in(tag), pending.version));
      lane != ready_.end()) {
    lane->second.erase(std::pair{pending.since, tag});
    if (lane->second.empty()) {
      ready_.erase(lane);
    }
  }
}

void schedule::nudge(const std::string& tag, log_time now) {
  if (const auto* present = table_.find<run_row>(tag)) {
    run_row next = *present;
    next.due = log_time{};
    update(tag, next, now);
    timers_.emplace(next.due, tag);
    nudged_.insert(tag);
  }
}

std::optional<std::string> schedule::take_due(log_time now) {
  while (next_due() <= now) {
    auto [time, tag] = std::move(timers_.extract(timers_.begin()).value());
    const auto held = leases_.find(tag);
    if (held == leases_.end() || held->second.timer != time || held->second.until <= now) {
      return std::move(tag);
    }
    held->second.timer = held->second.until;
    timers_.emplace(held->second.timer, tag);
    if (table_.find<run_row>(tag)->due == time) {
      return std::move(tag);
    }
  }
  return std::nullopt;
}

void schedule::renew_lease(const std::string& tag, log_time now) {
  const auto found = leases_.find(tag);
  if (found == leases_.end()) {
    return;
  }
  lease& held = found->second;
  held.until = now + held.span;
  // Its timer may have been taken, for a look that will now find the lease alive.
  if (held.timer <= now) {
    timers_.emplace(held.timer, tag);
  }
}

bool schedule::has_lease(const std::string& tag, log_time now) const {
  const auto held = leases_.find(tag);
  return held != leases_.end() && held->second.until > now;
}

log_time schedule::ready_since(const std::string& lane) const {
  const auto found = ready_.find(lane);
  return found == ready_.end() ? never : found->second.begin()->first;
}

std::string schedule::take_ready(const std::string& lane) {
  std::string tag = ready_.at(lane).begin()->second;
  withhold(tag);
  return tag;
}

void schedule::withhold(const std::string& tag) {
  if (const auto* present = table_.find<run_row>(tag)) {
    unqueue(tag, *present);
  }
}

void schedule::put_back(const std::string& tag) {
  if (const auto* present = table_.find<run_row>(tag);
      present != nullptr && present->status == run_status::pending) {
    enter(tag, *present, {});
  }
}

std::size_t schedule::running(const std::string& lane) const {
  const auto found = running_.find(lane);
  return found == running_.end() ? 0 : found->second;
}

}  // namespace quipu::flow
