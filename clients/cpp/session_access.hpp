#pragma once

#include "clients/cpp/blocking.hpp"
#include "clients/cpp/logbooks.hpp"
#include "clients/cpp/shared_position.hpp"

namespace quipu {

/// How a store, a queue or a flow uses the client or the context that it was opened on.
class session_access {
public:
  explicit session_access(const logbooks& owner)
      : thread_{owner.thread_}, position_{owner.position_} {}

  /// Calls `task(session&, callback<Reply>)` on the I/O thread, in turn with the owner's other
  /// calls. `bytes` is about how much it carries. A context takes in the Ticket of the reply.
  template <class Reply, class Task>
  void run(std::string color, std::size_t bytes, Task task, callback<Reply> done) const {
    auto start = [task = std::move(task),
                  done = tracked(std::move(done))](result<session*> log) mutable {
      log ? task(**log, std::move(done)) : done(fail(std::move(log.error())));
    };
    thread_->submit({std::move(color), session_task{std::move(start), bytes}});
  }

  /// The blocking form of anything that takes a callback.
  template <class Reply, class Start>
  result<Reply> wait(Start&& start) const {
    return await<Reply>(*thread_, std::forward<Start>(start));
  }

  /// The level of a read: a context's position, unless the caller has asked for another.
  result<consistency> level(read_level asked, consistency of_request = {}) const;
  /// A context's position, or all that a client has seen. For the I/O thread alone.
  ticket position() const { return position_ ? position_->get() : thread_->position(); }
  io_thread& thread() const { return *thread_; }

  // A failed guard or an absent record also tells the caller something about the log, so the
  // position must move then too. An error has no Ticket; all that the client has seen stands in.
  template <class Reply>
  callback<Reply> tracked(callback<Reply> done) const {
    if (!position_) {
      return done;
    }
    return [self = *this, done = std::move(done)](result<Reply> reply) {
      self.take_in(reply);
      done(std::move(reply));
    };
  }

private:
  // A position from another cluster does not join, and goes on failing every read made with it.
  template <class Reply>
  void take_in(const result<Reply>& reply) const {
    if constexpr (requires { reply->ticket; }) {
      if (reply) {
        std::ignore = position_->join(reply->ticket);
        return;
      }
    }
    if (thread_->is_current()) {
      std::ignore = position_->join(thread_->position());
    }
  }

  std::shared_ptr<io_thread> thread_;
  std::shared_ptr<shared_position> position_;
};

}  // namespace quipu
