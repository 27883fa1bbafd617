#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <boost/asio/steady_timer.hpp>
#include <caf/actor.hpp>
#include <caf/mailbox_element.hpp>

#include "actors/host/event_loop.hpp"
#include "actors/role.hpp"

namespace quipu::hosting {

/// Runs one role as a CAF actor: a broker on the I/O thread or, if the role `blocks`, a detached
/// actor. Its public functions, and its calls to its owner, all happen on the I/O thread.
class role_actor : public std::enable_shared_from_this<role_actor> {
public:
  class owner {
  public:
    /// Any effect but `wake_at`.
    virtual void apply(effect::any asked) = 0;
    virtual void crashed(const address& actor, const std::string& why) = 0;

  protected:
    ~owner() = default;
  };

  role_actor(event_loop& loop, owner& host, const address& self, std::unique_ptr<role> behaviour);

  void start();
  void enqueue(envelope mail);
  void stop();

private:
  // On the I/O thread.
  void post(caf::mailbox_element_ptr item);
  void release_held();
  void apply(std::vector<effect::any>& effects);
  void set_timer(instant time);

  // On the actor's thread.
  caf::behavior handlers(caf::scheduled_actor& actor);
  template <class Step>
  void take_step(const Step& step);
  void ring_alarm();
  void finish_item();
  void keep_earliest_alarm();
  void crash(std::string why);

  event_loop& loop_;
  owner& owner_;
  const address self_;
  /// How many items are in the mailbox, or on their way to it.
  std::atomic<std::size_t> depth_ = 0;

  // The I/O thread's.
  caf::actor actor_;
  boost::asio::steady_timer timer_;
  /// A thread is woken once in a round, with all its mail, so that one sync can serve it all.
  std::vector<caf::mailbox_element_ptr> held_;

  // The actor's thread's.
  /// Empty once stopped.
  std::unique_ptr<role> role_;
  outbox out_;
  std::optional<instant> alarm_;
  std::size_t steps_since_idle_ = 0;
};

}  // namespace quipu::hosting
