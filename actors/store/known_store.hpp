#pragma once

#include "actors/store/grounds.hpp"

namespace quipu::stores {

/// What the service knows of one store: its last record, its settings and its horizon.
class known_store : public std::enable_shared_from_this<known_store> {
public:
  known_store(grounds& shared, std::string own_name);

  /// Brings that up to the service's position. Callers at one position share the queries.
  void refresh(callback<void> done);
  /// Refreshes, and fails with `trimmed` if `snapshot` is below the horizon. If it is not, nothing
  /// that the service has read for that snapshot so far was missing because of a trim.
  void confirm(seqnum snapshot, callback<void> done);
  result<> check_kept(seqnum snapshot) const;
  /// The head of the last record that was committed by `time`, or else the horizon's.
  void last_by(log_time time, callback<record> done);

  const store_info& info() const { return info_; }
  /// The record that `info` comes from. Unsound ones may follow it.
  seqnum charter() const { return charter_; }
  seqnum tail() const { return tail_; }
  /// Names an object in the cache, which all colors share.
  std::string cache_name(std::string_view key) const { return cache_prefix_ + std::string{key}; }

  grounds& around;
  const std::string name;
  const std::string book;

private:
  void start_refresh();
  void read_charter(seqnum from, seqnum tag_tail, seqnum book_tail);
  void end_refresh(const result<>& outcome);
  void bisect(log_time time, record early, seqnum low, seqnum high, callback<record> done);

  std::string cache_prefix_;
  store_info info_;
  seqnum charter_{};
  seqnum tail_{};
  std::optional<seqnum> fresh_through_;
  /// The position that the refresh under way is for.
  seqnum refreshing_through_{};
  std::vector<callback<void>> refreshing_;
  std::vector<callback<void>> next_;
};

using shared_store = std::shared_ptr<known_store>;

}  // namespace quipu::stores
