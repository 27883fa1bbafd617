#include "actors/gateway/front/origin.hpp"

#include <absl/strings/match.h>
#include <boost/url/authority_view.hpp>

#include "messages/spelling.hpp"

namespace quipu {
namespace {

namespace urls = boost::urls;

bool is_loopback(std::string_view host) {
  constexpr unsigned char loopback_network = 127;
  const auto authority = urls::parse_authority(host);
  if (!authority || authority->has_userinfo()) {
    return false;
  }
  if (authority->host_type() == urls::host_type::ipv4) {
    return authority->host_ipv4_address().to_bytes().front() == loopback_network;
  }
  if (authority->host_type() == urls::host_type::ipv6) {
    return authority->host_ipv6_address().is_loopback();
  }
  return absl::EqualsIgnoreCase(authority->host(), "localhost");
}

}  // namespace

result<> check_origin(const http_request& request) {
  const auto& [host, origin, site] = std::tie(request.host, request.origin, request.fetch_site);
  if (host && !is_loopback(*host)) {
    return fail(error_code::refused, "the Host " + in_quotes(*host) +
                                         " is not this machine: use localhost or 127.0.0.1");
  }
  if (origin && !(host && absl::EqualsIgnoreCase(*origin, "http://" + *host))) {
    return fail(error_code::refused,
                "a page from " + in_quotes(*origin) + " may not use this node");
  }
  if (site && site != "same-origin" && site != "none") {
    return fail(error_code::refused, "a page from another origin may not use this node");
  }
  return {};
}

}  // namespace quipu
