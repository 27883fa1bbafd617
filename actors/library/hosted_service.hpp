#pragma once

#include <map>
#include <random>
#include <set>

#include "actors/library/caller.hpp"
#include "actors/library/session_port.hpp"

namespace quipu {

/// What the services of one actor share.
struct library_grounds {
  library kind{};
  cluster_routes routes;
  std::mt19937_64 random;
  /// The number of the last connection that was opened.
  std::uint32_t connections = 0;
  /// Of the present step.
  outbox* out = nullptr;
};

/// A service, with its sessions, its callers and its alarms.
class hosted_service final : private service_context {
public:
  hosted_service(library_grounds& grounds, std::string color, const service_factory& make);

  void on_new_routes(bool is_steward);
  void from_caller(const envelope& mail);
  void from_log(const envelope& mail);
  /// Does all that can be done now.
  void work();
  /// Ends its connections, both ways. It must then be destroyed.
  void close();

  bool leads() const { return leads_; }
  const std::string& color() const override { return color_; }
  boost::json::object inspect() const;

private:
  session& log() override { return own_->carried(); }
  session& log_of(const std::string& other_color) override;
  const cluster_routes& routes() const override { return grounds_.routes; }
  instant now() const override { return grounds_.out->now; }
  log_time log_now() const override;
  alarm_id at(instant time, std::function<void()> action) override;
  void cancel(alarm_id alarm) override;
  std::uint64_t random() override { return grounds_.random(); }
  outbox& out() override { return *grounds_.out; }

  void ring_alarms();
  void flush_callers();
  void turn_away(const address& client, const error& why);

  library_grounds& grounds_;
  std::string color_;
  color_id id_;
  std::map<std::string, session_port> ports_;
  session_port* own_;
  std::map<address, std::shared_ptr<caller>> callers_;
  std::set<address> unflushed_;
  std::map<std::pair<instant, alarm_id>, std::function<void()>> alarms_;
  absl::flat_hash_map<alarm_id, instant> alarm_times_;
  alarm_id last_alarm_{};
  bool leads_ = false;
  std::unique_ptr<service> service_;
};

}  // namespace quipu
