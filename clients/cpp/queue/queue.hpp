#pragma once

#include "clients/cpp/session_access.hpp"
#include "messages/queue/requests.hpp"
#include "messages/spelling.hpp"

namespace quipu {

/// A queue, `name` or `name@color`, opened on a `client` or a `context`. Threads and callbacks are
/// as with `logbooks`. A push carries what its owner has seen, and a context that claims takes that
/// in. A bad name fails every call.
class queue {
public:
  using receipts = std::vector<queues::lease_receipt>;

  queue(const logbooks& owner, std::string_view name)
      : access_{owner}, name_{parse_book(name, "queue")} {}

  /// The receipt's seqnum is the message's id.
  result<receipt> push(queues::new_message pushed) const;
  void push(queues::new_message pushed, callback<receipt> done) const;
  /// All or none. Their ids are the receipt's seqnum and those that follow it.
  result<receipt> push_all(queues::push_request request) const;
  void push_all(queues::push_request request, callback<receipt> done) const;

  result<queues::message_list> claim(queues::claim_request request = {}) const;
  void claim(queues::claim_request request, callback<queues::message_list> done) const;

  result<queues::settled> settle(queues::settlement request) const;
  void settle(queues::settlement request, callback<queues::settled> done) const;
  result<queues::settled> ack(receipts held) const;
  result<queues::settled> extend(receipts held, duration lease) const;
  /// Without a delay, the queue's back-off applies.
  result<queues::settled> reject(receipts held, std::string reason = {},
                                 std::optional<duration> delay = {}) const;

  result<queues::message_list> peek(std::uint32_t max = 1) const;
  void peek(std::uint32_t max, callback<queues::message_list> done) const;
  result<queues::status> describe() const;
  void describe(callback<queues::status> done) const;

  /// Replaces all of the settings.
  result<receipt> configure(queues::settings chosen) const;
  void configure(queues::settings chosen, callback<receipt> done) const;
  /// Moves the ready messages out of this queue, which is a dead-letter queue.
  result<queues::redriven> redrive(queues::redrive_request request = {}) const;
  void redrive(queues::redrive_request request, callback<queues::redriven> done) const;
  /// Deletes the queue: its messages, leases and settings.
  result<receipt> purge() const;
  void purge(callback<receipt> done) const;

private:
  /// Calls `task(session, name, done)` on the I/O thread.
  template <class Reply, class Task>
  void run(std::size_t bytes, callback<Reply> done, Task task) const;

  session_access access_;
  result<book_name> name_;
};

/// A page of the names of a color's queues.
result<queues::name_list> list_queues(const logbooks& owner, std::string color = "main",
                                      queues::list_request request = {});
void list_queues(const logbooks& owner, std::string color, queues::list_request request,
                 callback<queues::name_list> done);

}  // namespace quipu
