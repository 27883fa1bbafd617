#include "messages/flow/allow_list.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

namespace urls = boost::urls;

/// A server may read any of these as a way out of the folder that a pattern allows.
bool may_climb(const urls::url_view& url) {
  const auto segments = url.segments();
  return std::any_of(segments.begin(), segments.end(), [](const std::string& segment) {
    return segment == "." || segment.starts_with("..") ||
           segment.find_first_of("/\\") != std::string::npos;
  });
}

bool is_host_character(char each) {
  return absl::ascii_isalnum(each) || each == '.' || each == '-' || each == '_' || each == ':';
}

/// The error says only what is wrong, since a URL may hold a password.
result<function_address> parse_address(std::string_view text) {
  const auto url = urls::parse_absolute_uri(text);
  const bool secure = url && url->scheme_id() == urls::scheme::https;
  if (!url || (!secure && url->scheme_id() != urls::scheme::http)) {
    return fail(error_code::invalid, "is not an http or https URL without a fragment");
  }
  const std::string host = absl::AsciiStrToLower(std::string{url->encoded_host_address()});
  if (host.empty() || !std::ranges::all_of(host, is_host_character) ||
      (url->has_port() && url->port_number() == 0)) {
    return fail(error_code::invalid, "needs a plain host, and a port of 1 to 65535 if it has one");
  }
  if (url->has_userinfo() || may_climb(*url)) {
    return fail(error_code::invalid, "may not hold a user name, a dot segment or an encoded slash");
  }
  const std::uint16_t usual_port = secure ? 443 : 80;
  return function_address{
      secure, host, url->has_port() ? url->port_number() : usual_port,
      std::string{url->encoded_host_and_port()},
      (url->encoded_path().empty() ? "/" : "") + std::string{url->encoded_target()}};
}

}  // namespace

// The wildcards are taken out first, because no URL has them.
result<> allow_list::add(std::string_view pattern) {
  std::string plain{pattern};
  url_pattern added;
  const std::size_t host = std::min(plain.find("://"), plain.size()) + 3;
  if (host < plain.size() && plain.compare(host, 2, "*.") == 0) {
    added.covers_subdomains = true;
    plain.erase(host, 2);
  }
  if (const std::size_t end = std::min(plain.find('/', host), plain.size());
      std::string_view{plain}.substr(0, end).ends_with(":*")) {
    added.covers_any_port = true;
    plain.erase(end - 2, 2);
  }
  auto base = parse_address(plain);
  if (base && base->target.find_first_of("?*") != std::string::npos) {
    base = fail(error_code::invalid, "may not have a query, or a * in its path");
  }
  if (!base) {
    return fail(error_code::invalid,
                fmt::format("the pattern {} {}: write it like https://*.example.com or "
                            "http://10.0.0.7:*/flows/",
                            in_quotes(pattern), base.error().message));
  }
  added.base = std::move(*base);
  patterns_.push_back(std::move(added));
  return {};
}

bool allow_list::url_pattern::covers(const function_address& asked) const {
  const std::string_view path = std::string_view{asked.target}.substr(0, asked.target.find('?'));
  const bool is_below = path == base.target ||
                        path.starts_with(base.target + (base.target.ends_with('/') ? "" : "/"));
  return asked.secure == base.secure && (covers_any_port || asked.port == base.port) && is_below &&
         (covers_subdomains ? asked.host.ends_with('.' + base.host) : asked.host == base.host);
}

result<function_address> allow_list::admit(std::string_view url) const {
  auto asked = parse_address(url);
  if (!asked) {
    return fail(error_code::invalid, "the endpoint's URL " + asked.error().message);
  }
  if (std::ranges::none_of(patterns_, [&](const auto& each) { return each.covers(*asked); })) {
    return fail(error_code::invalid,
                fmt::format("this node may not call that URL at {}: add a pattern for it to "
                            "[functions] allow in cluster.toml, and restart the nodes",
                            in_quotes(asked->authority)));
  }
  return asked;
}

}  // namespace quipu::flow
