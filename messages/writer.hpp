#pragma once

#include <deque>
#include <vector>

#include "messages/client.capnp.h"
#include "messages/limits.hpp"
#include "messages/logbook.hpp"
#include "messages/message.hpp"

namespace quipu {

/// What a request is told whose idempotency key belongs to another.
error reuse_of(std::string_view key);

/// A session's entries. It enrolls in the log and numbers each entry as it is first sent, so that
/// sending it again, through any engine, can neither repeat it nor change its order.
class writer {
public:
  void add(entry request, instant deadline, callback<receipt> done);

  /// Adds the submissions that can be sent now. Without space, new records are refused instead.
  void take_output(const std::optional<error>& no_space, std::vector<message>& output);
  /// False if outcomes have been missed, so that all must be sent again on a new connection.
  bool receive(wire::Outcomes::Reader reply, const ticket& position);
  void start_over();
  /// The engine is overloaded: keep less in flight, and only slowly go back to more.
  void slow_down();

  /// Entries that were sent get `outcome_unknown`, and the others `why`. An entry that has a number
  /// is still sent until it has an outcome, because the entries behind it depend on that.
  void expire(instant now, const error& why);
  /// The same for every entry, after which the next one enrolls a new writer.
  void abandon(const error& why);
  /// Gives up only the entries that an earlier connection carried. The rest go to a new writer.
  void forget_writer(const error& why);

  bool busy() const { return !entries_.empty(); }
  std::size_t pending_bytes() const { return pending_bytes_; }

private:
  static constexpr std::size_t widest_window_bytes = 4_MiB;

  struct pending {
    entry request;
    std::size_t bytes = 0;
    instant deadline;
    /// Empty once the caller has been told that the outcome is unknown.
    callback<receipt> done;
    /// An earlier connection carried it.
    bool repeated = false;
  };

  bool can_send() const;
  message next_submission();
  void finish_first(result<receipt> outcome);
  template <class Predicate>
  void refuse_unnumbered(const error& why, Predicate&& refused);

  writer_id id_{};
  bool enrolling_ = false;
  /// The first `numbered_` have counters from `seen_` on. The first `sent_` of those, which take
  /// `sent_bytes_`, have gone out on this connection.
  std::deque<pending> entries_;
  std::uint64_t seen_ = 0;
  std::size_t numbered_ = 0;
  std::size_t sent_ = 0;
  std::size_t sent_bytes_ = 0;
  std::size_t window_bytes_ = widest_window_bytes;
  std::size_t pending_bytes_ = 0;
};

}  // namespace quipu
