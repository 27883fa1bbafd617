#pragma once

#include <string_view>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "messages/error.hpp"

namespace quipu {

/// Reads `host:port`, and refuses any host but loopback.
result<boost::asio::ip::tcp::endpoint> endpoint_at(std::string_view address);

/// A port that an earlier process has only just left can be bound again at once.
result<boost::asio::ip::tcp::acceptor> listen_on(boost::asio::io_context& io,
                                                 std::string_view address);

}  // namespace quipu
