#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "actors/role.hpp"
#include "actors/routes.hpp"

namespace quipu {

/// Checks what clients send, and passes it to an engine or a library, which answers them itself.
/// When the way there changes, it ends the connection; the client's session does the rest.
class gateway final : public role {
public:
  struct connection {
    std::string color;
    color_route way;
    std::set<library> called;
  };
  /// The node keeps them, so that a gateway can end those of the one that it replaces.
  using connections = std::map<address, connection>;

  explicit gateway(connections& open) : connections_{open} {}

  void start(outbox& out) override;
  void receive(const envelope& mail, outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on(wire::Routes::Reader routes, outbox& out);
  void on_hangup(const address& client, outbox& out);
  result<> serve(const envelope& mail, outbox& out);
  result<> greet(const envelope& hello, outbox& out);
  result<color_route> route_of(const std::string& color) const;
  void end(const address& client, const std::optional<error>& why, outbox& out);

  cluster_routes routes_;
  connections& connections_;
};

}  // namespace quipu
