#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <boost/url/authority_view.hpp>

#include "messages/error.hpp"
#include "messages/spelling.hpp"

namespace quipu {

/// The only kind of address that a node binds or dials, because it has neither TLS nor tokens.
struct loopback_address {
  /// A literal, in its canonical spelling.
  std::string ip;
  std::uint16_t port = 0;

  auto operator<=>(const loopback_address&) const = default;
};

/// Reads `127.0.0.1:7400`, `[::1]:7400` or `localhost:7400`. No name is looked up.
inline result<loopback_address> parse_loopback(std::string_view text) {
  const auto parsed = boost::urls::parse_authority(text);
  if (!parsed || parsed->has_userinfo() ||
      parsed->port() != std::to_string(parsed->port_number()) || parsed->port_number() == 0) {
    return fail(error_code::invalid, in_quotes(text) +
                                         " is not an address; write a host and a port "
                                         "from 1 to 65535, as in \"127.0.0.1:7400\"");
  }
  const std::uint16_t port = parsed->port_number();
  if (parsed->encoded_host() == "localhost") {
    return loopback_address{"127.0.0.1", port};
  }
  if (parsed->host_ipv4_address().is_loopback()) {
    return loopback_address{parsed->host_ipv4_address().to_string(), port};
  }
  if (parsed->host_ipv6_address().to_string() == "::1") {
    return loopback_address{"::1", port};
  }
  return fail(error_code::invalid,
              in_quotes(text) +
                  " is not a loopback address, and without TLS and tokens a node would "
                  "trust whoever reached it; use 127.0.0.1, [::1] or localhost");
}

}  // namespace quipu
