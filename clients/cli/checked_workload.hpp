#pragma once

#include <condition_variable>
#include <mutex>

#include "clients/cli/ledger.hpp"
#include "clients/cpp/client.hpp"

namespace quipu {

/// Pipelined appends and latest reads in a book of its own, which run in the background from
/// construction until `verify`. Any error that they meet is a fault.
class checked_workload {
public:
  checked_workload(client& cluster, std::string book);
  ~checked_workload() { stop(); }

  /// Waits until appends that are sent from now on have been acknowledged.
  result<> await_progress();
  /// The longest gap between acknowledgements since this was last called.
  duration take_pause();
  /// Ends the workload, and checks it against the book as `reader` sees it.
  result<> verify(logbooks& reader);

  /// Not before `verify`.
  const ledger& account() const { return ledger_; }

private:
  void append();
  void on_appended(std::uint64_t number, const result<receipt>& outcome);
  void read_tail(seqnum floor);
  void stop();

  client& cluster_;
  std::string book_;

  // A request that is refused on sight calls back while its sender holds this.
  std::recursive_mutex mutex_;
  std::condition_variable_any went_idle_;
  ledger ledger_;
  std::uint64_t sent_ = 0;
  std::size_t open_ = 0;
  bool reading_ = false;
  bool stopping_ = false;
  std::optional<instant> acknowledged_at_;
  duration pause_{};
};

}  // namespace quipu
