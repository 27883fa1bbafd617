#pragma once

#include <optional>

#include "actors/role.hpp"
#include "messages/session.hpp"

namespace quipu {

/// Carries a library's session to its node's gateway, as mail. Each connection has an address of
/// its own, so that nothing sent to one can be taken for an answer on the next.
class session_port {
public:
  /// `owner` is the color of the service that the session belongs to.
  session_port(const std::string& color, color_id owner);

  session& carried() { return session_; }
  bool is_at(const address& connection) const { return connection_ == connection; }

  void receive(const message& reply, outbox& out);
  void expire(outbox& out);
  /// Connects if need be, with the next of the actor's `connections`, and sends what is waiting.
  void flush(std::uint32_t& connections, outbox& out);
  void close(outbox& out);

private:
  session session_;
  color_id owner_;
  std::optional<address> connection_;
  instant connect_at_;
  instant expire_at_;
};

}  // namespace quipu
