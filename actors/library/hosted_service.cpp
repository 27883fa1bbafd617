#include "actors/library/hosted_service.hpp"

#include "actors/placement.hpp"

namespace quipu {

hosted_service::hosted_service(library_grounds& grounds, std::string color,
                               const service_factory& make)
    : grounds_{grounds},
      color_{std::move(color)},
      id_{grounds.routes.colors.at(color_).color},
      own_{&ports_.try_emplace(color_, color_, id_).first->second},
      service_{make(*this)} {}

void hosted_service::on_new_routes(bool is_steward) {
  std::vector<address> cut_off;
  for (const auto& [client, calls] : callers_) {
    if (client.node != out().self.node && !contains(routes().peers, client.node)) {
      cut_off.push_back(client);
    }
  }
  for (const address& client : cut_off) {
    turn_away(client, {error_code::unavailable, "the link to the library broke"});
  }
  if (is_steward && !std::exchange(leads_, true)) {
    service_->lead();
  }
  service_->on_new_routes();
}

void hosted_service::from_caller(const envelope& mail) {
  if (mail.body.is<wire::Hangup>()) {
    callers_.erase(mail.from);
    return;
  }
  std::shared_ptr<caller>& client = callers_[mail.from];
  if (!client) {
    client = std::make_shared<caller>(mail.from, grounds_.kind,
                                      [this, from = mail.from] { unflushed_.insert(from); });
  }
  if (mail.body.is<wire::ReplyCredit>()) {
    client->repay(mail.body.as<wire::ReplyCredit>().getBytes());
  } else if (!client->add(mail.body, routes().cluster, id_, now())) {
    turn_away(mail.from, {error_code::overloaded, "calls are malformed, or too many are waiting"});
    return;
  }
  client->start_calls(*service_);
}

void hosted_service::from_log(const envelope& mail) {
  for (auto& [color, port] : ports_) {
    if (port.is_at(mail.to)) {
      port.receive(mail.body, out());
      return;
    }
  }
}

void hosted_service::work() {
  ring_alarms();
  for (auto& [color, port] : ports_) {
    port.expire(out());
  }
  // Flushing may make room for more calls, and so for more to flush.
  do {
    flush_callers();
    service_->idle();
    for (auto& [color, port] : ports_) {
      port.flush(grounds_.connections, out());
    }
  } while (!unflushed_.empty());
  if (!alarms_.empty()) {
    out().wake_at(alarms_.begin()->first.first);
  }
}

void hosted_service::ring_alarms() {
  while (!alarms_.empty() && alarms_.begin()->first.first <= now()) {
    const auto due = alarms_.extract(alarms_.begin());
    alarm_times_.erase(due.key().second);
    due.mapped()();
  }
}

void hosted_service::flush_callers() {
  const seqnum position = log().position().bound_for(routes().cluster, id_).value_or(no_seqnum);
  for (const address& client : std::exchange(unflushed_, {})) {
    if (const auto found = callers_.find(client); found != callers_.end()) {
      found->second->flush(position, out());
      found->second->start_calls(*service_);
    }
  }
}

void hosted_service::close() {
  while (!callers_.empty()) {
    turn_away(address{callers_.begin()->first},
              {error_code::unavailable, "the color has another steward now"});
  }
  for (auto& [color, port] : ports_) {
    port.close(out());
  }
}

void hosted_service::turn_away(const address& client, const error& why) {
  out().send(client, reset_for(why));
  callers_.erase(client);
}

session& hosted_service::log_of(const std::string& other_color) {
  return ports_.try_emplace(other_color, other_color, id_).first->second.carried();
}

log_time hosted_service::log_now() const {
  return log_time{now().time_since_epoch() + routes().clock_offset};
}

alarm_id hosted_service::at(instant time, std::function<void()> action) {
  last_alarm_ = after(last_alarm_);
  alarms_.emplace(std::pair{time, last_alarm_}, std::move(action));
  alarm_times_.emplace(last_alarm_, time);
  return last_alarm_;
}

void hosted_service::cancel(alarm_id alarm) {
  if (const auto set = alarm_times_.extract(alarm)) {
    alarms_.erase({set.mapped(), alarm});
  }
}

boost::json::object hosted_service::inspect() const {
  boost::json::object state = service_->inspect();
  std::size_t calls = 0;
  for (const auto& [client, each] : callers_) {
    calls += each->open();
  }
  state["steward"] = leads_;
  state["open_calls"] = calls;
  return state;
}

}  // namespace quipu
