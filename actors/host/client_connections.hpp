#pragma once

#include <functional>
#include <memory>

#include <absl/container/flat_hash_map.h>

#include "actors/address.hpp"
#include "actors/gateway/front_door.hpp"

namespace quipu::hosting {

/// Gives each of the front ends' connections an address, so that any actor can answer it directly.
class client_connections final : public front_door {
public:
  client_connections(node_id self, std::function<void(envelope)> route);

  connection open(std::function<void(const message&)> receive) override;
  void send(connection from, message request) override;
  void close(connection which) override;

  /// Mail for a closed connection is dropped.
  void deliver(const envelope& mail);

private:
  using receiver = std::function<void(const message&)>;

  node_id self_;
  std::function<void(envelope)> route_;
  /// Shared, so that a receiver can close its own connection.
  absl::flat_hash_map<connection, std::shared_ptr<receiver>> receivers_;
  /// Starts anywhere, because other nodes may still be answering an earlier process's connections.
  connection last_;
};

}  // namespace quipu::hosting
