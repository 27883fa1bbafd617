#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "actors/gateway/front/color_sessions.hpp"
#include "actors/gateway/front/connection_set.hpp"

namespace quipu {

/// Answers the socket's requests, one at a time. A client that is not admitted is told why.
void serve_http(boost::asio::ip::tcp::socket socket, const result<>& admission,
                connection_set& connections, color_sessions& sessions, metrics& counts);

}  // namespace quipu
