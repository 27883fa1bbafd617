#pragma once

#include <memory>
#include <string>
#include <vector>

#include <boost/asio/ip/tcp.hpp>

#include "actors/gateway/front_door.hpp"
#include "actors/metrics.hpp"

namespace quipu {

/// Serves HTTP and the framed protocol on one port, on the one thread that runs the acceptor's
/// `io_context`. Dropping the result, on that thread or once it has stopped, closes the port and
/// every connection; `door` and `counts` must live until then. It also calls the endpoints of
/// flows, at URLs that the patterns in `allowed_functions` cover.
std::shared_ptr<void> serve_clients(boost::asio::ip::tcp::acceptor listening, front_door& door,
                                    metrics& counts,
                                    const std::vector<std::string>& allowed_functions);

}  // namespace quipu
