#pragma once

#include <functional>
#include <memory>
#include <string>

#include "messages/session.hpp"

namespace quipu::relay {

/// The client half of multi-color append, for one writer. Its appends go on when it is destroyed.
class sender {
public:
  using session_user = std::function<void(result<session*>)>;
  /// Lends out the writer's session of a color, or says why there is none, before it returns.
  using session_source = std::function<void(const std::string& color, session_user)>;

  /// An append fails if it has not arrived everywhere after `timeout`, or if one of its requests to
  /// a session fails.
  sender(session_source sessions, duration timeout);

  /// The books are spelled `name` or `name@color`. The receipt has `seqs`, the time of the last
  /// part to arrive, and a Ticket that covers every part.
  void append(entry request, callback<receipt> done);

  /// A measure of the appends that have no outcome yet. Past `session::backlog_bytes`, appends are
  /// refused.
  std::size_t pending_bytes() const;

private:
  struct state;
  class journey;

  std::shared_ptr<state> state_;
};

}  // namespace quipu::relay
