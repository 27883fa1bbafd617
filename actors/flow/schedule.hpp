#pragma once

#include <set>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "actors/flow/table.hpp"

namespace quipu::flow {

/// Names the runs of one flow that are on one version, or on none yet.
std::string lane_name(std::string_view flow, std::string_view version);

/// The rows of the unfinished runs, and what follows from them: which are due to be looked at,
/// which wait for a worker, and whose leases have ended.
class schedule {
public:
  explicit schedule(table& rows) : table_{rows} {}

  /// Takes in a row that has been read. Its lease starts again, since its end is not logged.
  void recover(const std::string& tag, const run_row& found, log_time now);
  /// Without a row, the run has finished.
  void update(const std::string& tag, const std::optional<run_row>& next, log_time now);

  /// Has the run looked at again, by this steward or the next.
  void nudge(const std::string& tag, log_time now);
  /// Says whether it was nudged since this was last asked.
  bool take_nudge(const std::string& tag) { return nudged_.erase(tag) > 0; }
  void look_again(const std::string& tag, log_time time) { timers_.emplace(time, tag); }
  log_time next_due() const { return timers_.empty() ? never : timers_.begin()->first; }
  std::optional<std::string> take_due(log_time now);

  void renew_lease(const std::string& tag, log_time now);
  bool has_lease(const std::string& tag, log_time now) const;

  bool has_ready() const { return !ready_.empty(); }
  /// Since when the lane's first run has been pending, or `never`.
  log_time ready_since(const std::string& lane) const;
  /// Takes that run out of the lane, although it is still pending.
  std::string take_ready(const std::string& lane);
  void withhold(const std::string& tag);
  /// Undoes either, if the run is still pending.
  void put_back(const std::string& tag);

  std::size_t running(const std::string& lane) const;
  std::size_t running() const { return leases_.size(); }
  const std::set<std::string>& halted() const { return halted_; }

private:
  using timed_tags = absl::btree_set<std::pair<log_time, std::string>>;

  struct lease {
    duration span{};
    log_time until{};
    /// Its entry in `timers_`, which a renewal does not move.
    log_time timer{};
  };

  void enter(const std::string& tag, const run_row& entered, log_time now);
  void leave(const std::string& tag, const run_row& left);
  void unqueue(const std::string& tag, const run_row& pending);

  table& table_;
  timed_tags timers_;
  std::set<std::string> nudged_;
  std::set<std::string> halted_;
  absl::flat_hash_map<std::string, timed_tags> ready_;
  absl::flat_hash_map<std::string, lease> leases_;
  absl::flat_hash_map<std::string, std::size_t> running_;
};

}  // namespace quipu::flow
