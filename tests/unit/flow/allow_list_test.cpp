#include "messages/flow/allow_list.hpp"

#include <doctest/doctest.h>

namespace quipu::flow {
namespace {

bool allows(std::string_view pattern, std::string_view url) {
  allow_list list;
  REQUIRE(list.add(pattern));
  return list.admit(url).has_value();
}

TEST_CASE("nothing is allowed by default") {
  CHECK(!allow_list{}.admit("http://127.0.0.1/"));
}

TEST_CASE("a pattern covers its own scheme, host and port, and what lies below its path") {
  CHECK(allows("https://fn.example", "HTTPS://FN.example:443/any?x=1"));
  CHECK(allows("https://*.example", "https://a.b.example"));
  CHECK(allows("http://[::1]:*", "http://[::1]:9000/"));
  CHECK(allows("http://fn.example/flows", "http://fn.example/flows?x"));
  CHECK(allows("http://fn.example/flows", "http://fn.example/flows/trip"));

  CHECK(!allows("https://fn.example", "http://fn.example:443"));
  CHECK(!allows("https://fn.example", "https://fn.example:8443"));
  CHECK(!allows("https://*.example", "https://example"));
  CHECK(!allows("https://*.fn.example", "https://otherfn.example"));
  CHECK(!allows("http://fn.example/flows", "http://fn.example/flowsheet"));
}

TEST_CASE("a URL that only looks as if it were allowed is refused") {
  for (const char* url :
       {"http://fn.example@other.example/flows/", "http://user@fn.example/flows/",
        "http://fn.example.other.example/flows/", "http://other.example/#fn.example/flows/",
        "http://fn.example/flows/../admin", "http://fn.example/flows/%2e%2e/admin",
        "http://fn.example/flows/a%2f..%2f..%2fadmin", "http://fn.example/flows/\r\nA: b",
        "http://fn%2eexample/flows/", "http://fn.example:65616/flows/", "fn.example/flows/", ""}) {
    CHECK_MESSAGE(!allows("http://fn.example:*/flows/", url), std::string{url});
  }
}

TEST_CASE("a malformed pattern is refused, and named") {
  for (const std::string pattern :
       {"", "*", "fn.example", "ftp://fn.example", "http://*", "http://a.*.example",
        "http://fn.example/*", "http://fn.example/?x", "http://"}) {
    const auto added = allow_list{}.add(pattern);
    REQUIRE_MESSAGE(!added, pattern);
    CHECK(added.error().message.find("'" + pattern + "'") != std::string::npos);
  }
}

}  // namespace
}  // namespace quipu::flow
