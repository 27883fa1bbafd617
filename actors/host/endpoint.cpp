#include "actors/host/endpoint.hpp"

#include <fmt/format.h>

#include "actors/host/loopback.hpp"

namespace quipu {

using boost::asio::ip::tcp;

result<tcp::endpoint> endpoint_at(std::string_view address) {
  return parse_loopback(address).map([](const loopback_address& parsed) {
    return tcp::endpoint{boost::asio::ip::make_address(parsed.ip), parsed.port};
  });
}

result<tcp::acceptor> listen_on(boost::asio::io_context& io, std::string_view address) try {
  return endpoint_at(address).map([&](const tcp::endpoint& local) {
    return tcp::acceptor{io, local, /*reuse_addr=*/true};
  });
} catch (const boost::system::system_error& refusal) {
  if (refusal.code() == boost::asio::error::address_in_use) {
    return fail(error_code::unavailable,
                fmt::format("{} is already in use; stop what listens there (perhaps this very "
                            "node is running), or choose another port",
                            address));
  }
  return fail(error_code::io_failed, fmt::format("cannot listen on {}: {}; choose another address",
                                                 address, refusal.code().message()));
}

}  // namespace quipu
