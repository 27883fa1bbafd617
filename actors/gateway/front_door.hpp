#pragma once

#include <functional>

#include "messages/message.hpp"

namespace quipu {

/// How a front end (HTTP, or the framed protocol) reaches its node's gateway actor. It is used on
/// the I/O thread only, and never calls back from within one of its own functions.
class front_door {
public:
  using connection = std::uint32_t;

  virtual ~front_door() = default;

  /// Numbers are not reused. `receive` gets each message that is addressed to the connection.
  virtual connection open(std::function<void(const message&)> receive) = 0;
  /// To the gateway, from the connection's address. A client's bytes must be `message::checked`.
  virtual void send(connection from, message request) = 0;
  /// Sends Hangup, and drops whatever still arrives. May be called from within `receive`.
  virtual void close(connection which) = 0;
};

}  // namespace quipu
