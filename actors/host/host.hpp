#pragma once

#include <functional>
#include <memory>
#include <string>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "actors/gateway/front_door.hpp"
#include "actors/host/identity.hpp"
#include "actors/role.hpp"

namespace quipu {

/// What the rest of the process may ask of its host, on the I/O thread.
struct running_host {
  front_door& door;
  /// Sends Shutdown to the supervisor.
  std::function<void()> shut_down;
};

/// Makes the calling thread the node's I/O thread: hosts the supervisor and the roles that it
/// starts, links them to other nodes, and runs `io`. Other nodes reach this one on `peer_port`.
///
/// Only `effect::exit` or a failure ends it, and it ends the process with it. No destructor runs,
/// because one could wait for ever on an actor that is stuck in a sync.
[[noreturn]] void run_host(boost::asio::io_context& io, const node_identity& self,
                           boost::asio::ip::tcp::acceptor peer_port,
                           std::unique_ptr<role> supervisor,
                           const std::function<void(const running_host&)>& started);

}  // namespace quipu
