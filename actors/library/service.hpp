#pragma once

#include <functional>
#include <memory>

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "actors/routes.hpp"
#include "actors/tuning.hpp"
#include "messages/session.hpp"

namespace quipu {

class caller;

/// A library_call, as its actor sees it. Copies stand for the same call, and the first answer
/// counts.
class incoming_call {
public:
  /// Its pointers are in bounds, and nothing more is known. If a getter throws while the service
  /// `take`s it, the call is refused; so a service reads there all that it will read later.
  message request;
  quipu::consistency consistency;
  /// A call that has nothing to say yet should be answered by then.
  instant wait_until;

  /// The caller's Ticket will cover all that the service has read or written in its own color. A
  /// caller that is far behind in taking its replies does not get this one: the call is made again.
  void answer(result<message> reply) const;
  /// False once it has been answered, or its caller has gone.
  bool is_open() const;

private:
  friend class caller;

  std::weak_ptr<caller> from_;
  std::uint64_t id_ = 0;
};

enum class alarm_id : std::uint64_t {};

/// All that a service has of the world. No callback runs once the service is gone.
class service_context {
public:
  virtual ~service_context() = default;

  virtual const std::string& color() const = 0;
  /// The service's own session. It fails a request after 10 s, or when the color is gone.
  virtual session& log() = 0;
  virtual session& log_of(const std::string& other_color) = 0;
  /// Every color that this node knows of.
  virtual const cluster_routes& routes() const = 0;

  virtual instant now() const = 0;
  /// About the time that a cut would get now. Only the time on a record is a fact.
  virtual log_time log_now() const = 0;
  virtual alarm_id at(instant time, std::function<void()> action) = 0;
  /// Does nothing if the alarm has rung.
  virtual void cancel(alarm_id alarm) = 0;
  virtual std::uint64_t random() = 0;
  /// Of the present step, for logging and for mail to this node's other actors.
  virtual outbox& out() = 0;
};

/// One library's work on one color at one node. It is made for the first call, or when the node
/// becomes the color's steward, and destroyed when the node stops being that. For a while, two
/// nodes may both believe that they are.
class service {
public:
  virtual ~service() = default;

  /// The node is the steward from now on: take up the work that the log holds.
  virtual void lead() {}
  virtual void take(const incoming_call& call) = 0;
  /// The mailbox is empty: the time to send what has gathered.
  virtual void idle() {}
  virtual void on_new_routes() {}
  virtual boost::json::object inspect() const = 0;
};

/// One lives as long as its actor, and may hold what the services of all colors share.
using service_factory = std::function<std::unique_ptr<service>(service_context&)>;

}  // namespace quipu
