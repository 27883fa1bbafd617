#pragma once

#include <map>

#include "actors/role.hpp"
#include "messages/view.capnp.h"

namespace quipu {

/// Checks what clients send, and passes it to an engine of their color, which answers them itself.
/// When the way to that engine changes, it ends the connection; the client's session does the rest.
class gateway final : public role {
public:
  /// See Routes in view.capnp.
  struct route {
    color_id color{};
    node_id reader{};
    node_id writer{};
    std::uint64_t generation = 0;
    std::optional<error> obstacle;

    bool operator==(const route&) const = default;
  };

  struct connection {
    std::string color;
    route way;
  };

  /// The node keeps them, so that a gateway can end those of the one that it replaces.
  using connections = std::map<address, connection>;

  explicit gateway(connections& open) : connections_{open} {}

  void start(outbox& out) override;
  void receive(const envelope& mail, outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on(wire::Routes::Reader routes, outbox& out);
  result<> serve(const envelope& mail, outbox& out);
  result<> greet(const envelope& hello, outbox& out);
  result<route> route_of(const std::string& color) const;
  static result<> forward(const envelope& mail, const route& way, node_id engine, outbox& out);
  void end(const address& client, const std::optional<error>& why, outbox& out);

  cluster_id cluster_{};
  std::map<std::string, route> routes_;
  std::optional<error> obstacle_{error{error_code::unavailable, "the node is starting"}};
  connections& connections_;
};

}  // namespace quipu
