#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <boost/json/object.hpp>

#include "actors/address.hpp"

namespace quipu {

class outbox;

/// A deterministic state machine: messages and time go in, effects come out. It includes no CAF
/// header, reads no clock and starts no thread, so the host and the simulator run the same code.
/// If it throws, it is stopped, the effects of that step are dropped, and its supervisor is told.
class role {
public:
  virtual ~role() = default;

  /// The first step.
  virtual void start(outbox& /*out*/) {}
  virtual void receive(const envelope& mail, outbox& out) = 0;
  /// Follows any other step that leaves the mailbox empty, and at least every 64th step: the time
  /// to send what has gathered.
  virtual void idle(outbox& /*out*/) {}
  /// The earliest time given to `outbox::wake_at` has come. Later ones are forgotten.
  virtual void wake(outbox& /*out*/) {}
  /// The role's own account of its state.
  virtual boost::json::object inspect() const = 0;
};

/// What a host does for its roles, in the order in which they ask.
namespace effect {

/// Mail between two actors keeps its order. It is dropped if there is no link to its node. If the
/// node has no such actor, the supervisor there gets it, with the envelope unchanged.
using send = envelope;

struct wake_at {
  instant time;
};

struct log {
  enum class level : std::uint8_t { info, warning };
  level severity;
  std::string line;
};

// The rest are for the supervisor alone.

/// The address is free. Mail that is sent to it from here on is delivered after `role::start`.
struct start {
  address actor;
  std::unique_ptr<role> behaviour;
};

/// The actor takes no further step, and its mailbox is discarded. Never one that `blocks`.
struct stop {
  address actor;
};

struct peer {
  node_id node{};
  /// As `host:port`.
  std::string endpoint;

  bool operator==(const peer&) const = default;
};

/// From now on, keep trying to hold a link to each of these. Links from other nodes are accepted.
struct dial {
  std::vector<peer> peers;
};

/// Breaks the link, if it is up, so that LinkDown follows.
struct hang_up {
  node_id node{};
};

struct exit {
  int status = 0;
};

using any = std::variant<send, wake_at, log, start, stop, dial, hang_up, exit>;

}  // namespace effect

/// One step's view of the world, and the effects that it asks for.
class outbox {
public:
  address self;
  instant now;
  /// The node's own wall clock, which may be wrong. Only the supervisor reads it.
  log_time wall_clock;
  std::vector<effect::any> effects;

  void send(const address& to, message body) {
    effects.emplace_back(envelope{self, to, std::move(body)});
  }

  /// Passes mail on, so that the answer goes to whoever first sent it.
  void forward(const envelope& mail, const address& to) {
    effects.emplace_back(envelope{mail.from, to, mail.body});
  }

  void wake_at(instant time) { effects.emplace_back(effect::wake_at{time}); }
  void wake_in(duration delay) { wake_at(now + delay); }

  void info(std::string line) {
    effects.emplace_back(effect::log{effect::log::level::info, std::move(line)});
  }

  void warn(std::string line) {
    effects.emplace_back(effect::log{effect::log::level::warning, std::move(line)});
  }

  /// The address of one of this node's own singular roles.
  address local(role_kind kind) const { return {self.node, kind}; }
};

/// Why an actor that was sent Crash stopped.
inline constexpr std::string_view drill_crash = "crashed on purpose, in a drill";

/// How every host gives a role its mail. Inspect and Crash mean the same to all roles.
void deliver(role& receiver, const envelope& mail, std::size_t mailbox_depth, outbox& out);

}  // namespace quipu
