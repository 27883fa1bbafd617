#include "clients/cpp/endpoint.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <boost/url/parse.hpp>

#include "messages/spelling.hpp"

namespace quipu {
namespace {

// Boost.URL lets some numbers that are too large wrap around.
bool is_port(const std::string& text) {
  unsigned port = 0;
  return absl::SimpleAtoi(text, &port) && port >= 1 && port <= 65535;
}

result<endpoint> parse_endpoint(const std::string& text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->scheme_id() != boost::urls::scheme::http || url->encoded_host().empty() ||
      !is_port(url->port()) || url->has_userinfo() || url->encoded_resource().size() > 1) {
    return fail(error_code::invalid,
                in_quotes(text) + " is not a node's URL: write it like http://127.0.0.1:7400");
  }
  return endpoint{text, url->host_address(), url->port()};
}

}  // namespace

result<std::vector<endpoint>> parse_endpoints(std::string_view urls) {
  std::vector<endpoint> endpoints;
  for (const auto text : absl::StrSplit(absl::string_view{urls.data(), urls.size()}, ',')) {
    auto parsed = parse_endpoint(std::string{absl::StripAsciiWhitespace(text)});
    if (!parsed) {
      return fail(std::move(parsed.error()));
    }
    endpoints.push_back(std::move(*parsed));
  }
  return endpoints;
}

}  // namespace quipu
