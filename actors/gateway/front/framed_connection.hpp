#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "actors/gateway/front/connection_set.hpp"
#include "actors/gateway/front_door.hpp"

namespace quipu {

/// Pipes frames between a socket, whose preface has been read, and the gateway. A client that
/// is not admitted is sent a Reset that says why.
void serve_frames(boost::asio::ip::tcp::socket socket, const result<>& admission,
                  connection_set& connections, front_door& door);

}  // namespace quipu
