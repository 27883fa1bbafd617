#pragma once

#include <functional>

#include <boost/asio/ip/tcp.hpp>

#include "actors/host/identity.hpp"
#include "messages/error.hpp"

// The two ends of a new connection each send a hello and check the other's. CAF trusts whatever it
// reads, so it is given the socket only afterwards.

namespace quipu::hosting {

/// For the hello, and again for BASP's own handshake.
inline constexpr std::chrono::seconds handshake_timeout{1};

struct greeted {
  boost::asio::ip::tcp::socket socket;
  node_id peer{};
  /// Quoted, for the log.
  std::string peer_name;
  bool dialed = false;
};

/// Fails with `refused` if the other end must not be linked to, and otherwise with `unavailable`.
using greeting_handler = std::function<void(result<greeted>)>;

void greet_caller(boost::asio::ip::tcp::socket accepted, const node_identity& self,
                  greeting_handler done);
void call_and_greet(boost::asio::ip::tcp::socket unopened,
                    const boost::asio::ip::tcp::endpoint& where, node_id wanted,
                    const node_identity& self, greeting_handler done);

}  // namespace quipu::hosting
